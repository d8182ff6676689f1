package pglog

import (
	"time"

	"github.com/tac/tac/impl/storage"
)

// SetPatience gives a log that is not in use a shorter time-out than a URL can name.
func SetPatience(log storage.Log, patience time.Duration) { log.(*handle).patience = patience }
