package store

import (
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// SignCheckpoint returns the envelope in which key vouches for a log up to head.
func SignCheckpoint(key *wire.PrivateKey, log storage.Identity, head storage.Head) ([]byte, error) {
	return wire.Sign(key, &wire.Checkpoint{
		Audience: log.Audience, RootDigest: log.Root.Digest(), Sequence: head.Sequence, Head: head.Chain.Digest(),
	})
}

// OpenCheckpoint returns the head that key vouches for in a checkpoint of this log.
func OpenCheckpoint(envelope []byte, key *wire.PublicKey, log storage.Identity) (head storage.Head, err error) {
	message, err := wire.Parse(envelope)
	if err != nil {
		return head, fmt.Errorf("the checkpoint is %w", err)
	}
	checkpoint, ok := message.Body.(*wire.Checkpoint)
	switch {
	case !ok:
		return head, fmt.Errorf("a %s is no checkpoint", message.Body.Kind())
	case !message.Verify(key):
		return head, errors.New("the checkpoint is not signed by this consumer's key")
	case checkpoint.Audience != log.Audience || checkpoint.RootDigest != log.Root.Digest():
		return head, fmt.Errorf("the checkpoint is for another store (audience %q)", checkpoint.Audience)
	}
	head.Sequence = checkpoint.Sequence
	_, err = hex.Decode(head.Chain[:], []byte(checkpoint.Head))
	return head, err
}
