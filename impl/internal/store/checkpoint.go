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
func OpenCheckpoint(envelope []byte, key *wire.PublicKey, log storage.Identity) (storage.Head, error) {
	checkpoint, head, err := ReadCheckpoint(envelope, key)
	if err == nil && (checkpoint.Audience != log.Audience || checkpoint.RootDigest != log.Root.Digest()) {
		err = fmt.Errorf("the checkpoint is for another store (audience %q)", checkpoint.Audience)
	}
	return head, err
}

// ReadCheckpoint is [OpenCheckpoint] for a log whose identity is not known yet.
func ReadCheckpoint(envelope []byte, key *wire.PublicKey) (checkpoint *wire.Checkpoint, head storage.Head, err error) {
	message, err := wire.Parse(envelope)
	if err != nil {
		return nil, head, fmt.Errorf("the checkpoint is %w", err)
	}
	checkpoint, ok := message.Body.(*wire.Checkpoint)
	switch {
	case !ok:
		return nil, head, fmt.Errorf("a %s is no checkpoint", message.Body.Kind())
	case !message.Verify(key):
		return nil, head, errors.New("the checkpoint is not signed by this consumer's key")
	}
	head.Sequence = checkpoint.Sequence
	_, err = hex.Decode(head.Chain[:], []byte(checkpoint.Head))
	return checkpoint, head, err
}
