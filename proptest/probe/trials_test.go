package main

import (
	"errors"
	"os"
	"testing"
)

func TestAnOpenFileIsCounted(t *testing.T) {
	pollerErr := startPoller()
	before, beforeErr := openFiles()
	file, openErr := os.Open(os.DevNull)
	after, afterErr := openFiles()
	if err := errors.Join(pollerErr, beforeErr, openErr, afterErr, file.Close()); err != nil || after != before+1 {
		t.Errorf("%d descriptors before, and %d after: %v", before, after, err)
	}
}
