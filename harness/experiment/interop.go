package experiment

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/peer"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/target"
)

// secondImplementation exchanges signatures with code that needs only Go, so it runs on every system.
func (r *Result) secondImplementation() error {
	r.note("The second implementation is %s for ML-DSA, which shares no code with TAC's. For Ed25519 it is Go's "+
		"standard library, which TAC itself uses to verify, so only TAC's signing is checked independently.", peer.Module)
	return r.exchange("a second implementation", exchangeWithPeer)
}

func (r *Result) openSSL(ctx context.Context) error {
	if !strings.Contains(output(ctx, "openssl", "list", "-signature-algorithms"), "ML-DSA-44") {
		r.note("The exchange with OpenSSL did not run. It needs version 3.5 or later on PATH.")
		return nil
	}
	r.note("Signatures were exchanged with %s too.", output(ctx, "openssl", "version"))
	return r.exchange("OpenSSL", func(algorithm wire.Algorithm) (int, error) { return exchangeWithOpenSSL(ctx, algorithm) })
}

// exchange measures how many signatures verify, over both directions and all four algorithms.
func (r *Result) exchange(with string, bothWays func(wire.Algorithm) (accepted int, err error)) error {
	accepted := 0
	for _, algorithm := range four {
		n, err := bothWays(algorithm)
		if err != nil {
			return err
		}
		accepted += n
	}
	measure(r, "signatures that "+with+" and TAC accept from each other", accepted)
	return nil
}

// exchangeWithPeer returns in how many of the two directions a signature verifies. Each side derives the key from
// the seed by itself.
func exchangeWithPeer(algorithm wire.Algorithm) (accepted int, err error) {
	seed, prefix := make([]byte, 32), wire.KindReceipt.Prefix()
	rand.Read(seed)
	ourKey, ourErr := wire.NewPrivateKey(algorithm, seed)
	theirKey, theirErr := peer.NewKey(string(algorithm), seed)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return 0, err
	}
	message := []byte(prefix + "\x00{}")
	ours, ourErr := ourKey.Sign(message, prefix)
	theirs, theirErr := theirKey.Sign(message, prefix)
	if theirKey.Verify(message, prefix, ours) {
		accepted++
	}
	if ourKey.Public().Verify(message, prefix, theirs) {
		accepted++
	}
	return accepted, errors.Join(ourErr, theirErr)
}

// exchangeWithOpenSSL returns in how many of the two directions a signature verifies.
func exchangeWithOpenSSL(ctx context.Context, algorithm wire.Algorithm) (accepted int, err error) {
	dir, err := scratch.Dir()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	key, prefix := target.NewKey(algorithm), wire.KindReceipt.Prefix()
	message := []byte(prefix + "\x00{}")
	ours, err := key.Sign(message, prefix)
	if err := errors.Join(err, key.WriteFiles(filepath.Join(dir, "k")),
		os.WriteFile(filepath.Join(dir, "message"), message, 0o600), os.WriteFile(filepath.Join(dir, "ours"), ours, 0o600)); err != nil {
		return 0, err
	}
	pkeyutl := func(args ...string) ([]byte, error) {
		if args = append([]string{"pkeyutl", "-rawin", "-in", "message"}, args...); algorithm != wire.Ed25519 {
			args = append(args, "-pkeyopt", "context-string:"+prefix)
		}
		command := exec.CommandContext(ctx, "openssl", args...)
		command.Dir = dir
		return command.Output()
	}
	if _, err := pkeyutl("-verify", "-pubin", "-inkey", "k.pub", "-sigfile", "ours"); err == nil {
		accepted++
	}
	if theirs, err := pkeyutl("-sign", "-inkey", "k.key"); err == nil && key.Public().Verify(message, prefix, theirs) {
		accepted++
	}
	return accepted, nil
}
