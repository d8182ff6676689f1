package codec

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/peer"
	"github.com/tac/tac/proptest/internal/check"
)

// seed gives 32 bytes that all differ.
func seed(first byte) []byte {
	s := make([]byte, 32)
	for i := range s {
		s[i] = first + byte(i)
	}
	return s
}

// pair is one key, as impl/wire and as the independent implementation derive it from a seed.
type pair struct {
	algorithm wire.Algorithm
	ours      *wire.PrivateKey
	theirs    *peer.Key
}

func newPair(algorithm wire.Algorithm, first byte) (pair, error) {
	given := seed(first)
	ours, oursErr := wire.NewPrivateKey(algorithm, given)
	clear(given) // a key must not depend on the caller's buffer
	theirs, theirsErr := peer.NewKey(string(algorithm), seed(first))
	return pair{algorithm, ours, theirs}, errors.Join(oursErr, theirsErr)
}

func keyCase(algorithm wire.Algorithm, name string, run func(p pair, dir string) error) check.Case {
	return check.Case{Name: string(algorithm) + ": " + name, Run: func(_ context.Context, dir string) error {
		p, err := newPair(algorithm, 1)
		if err != nil {
			return err
		}
		return run(p, dir)
	}}
}

// Keys lists the cases for W3 and W5, under each algorithm.
func Keys() []check.Case {
	return fromSpec(func(all kinds) []check.Case {
		var cases []check.Case
		var algorithms []wire.Algorithm
		for _, name := range all[0].formats.Scalars["algorithm"].Enum {
			algorithm := wire.Algorithm(name)
			algorithms = append(algorithms, algorithm)
			cases = append(cases,
				keyCase(algorithm, "derivation", derivation), keyCase(algorithm, "generation", generation),
				keyCase(algorithm, "signing", signingBytes), keyCase(algorithm, "verifying", verifyingBytes),
				keyCase(algorithm, "file formats", fileFormats), keyCase(algorithm, "damaged files", damagedFiles))
			for _, t := range all {
				if t.Prefix != "" {
					cases = append(cases, keyCase(algorithm, "the context of "+t.Kind, t.contexts))
				}
			}
		}
		return append(cases,
			pure("the algorithms", func() error { return onlyAlgorithms(algorithms) }),
			pure("keys of other algorithms", foreignKeys),
			keyCase(wire.Ed25519, "files as people save them", savedFiles),
			keyCase(wire.Ed25519, "writing files", writingFiles),
			keyCase(wire.Ed25519, "files that exist", existingFiles),
			keyCase(wire.Ed25519, "the wrong file", wrongFiles),
		)
	})
}

// refused demands an error that mentions each cause, and no key beside it.
func refused[K wire.PublicKey | wire.PrivateKey](key *K, err error) func(causes ...string) error {
	return func(causes ...string) error {
		if key != nil || err == nil || slices.ContainsFunc(causes, func(c string) bool { return !strings.Contains(err.Error(), c) }) {
			return check.Violated("want no key and an error that mentions %q, got: %v", causes, err)
		}
		return nil
	}
}

// isPublic demands that key is the public half of p.
func (p pair) isPublic(key *wire.PublicKey, err error) error {
	if err != nil {
		return check.Violated("a valid key is refused: %v", err)
	}
	return errors.Join(
		same("the algorithm", key.Algorithm(), p.algorithm),
		same("the public key", key.Hex(), hex.EncodeToString(p.theirs.Public())),
		same("the digest", key.Digest(), sha384(p.theirs.Public())),
	)
}

func (p pair) isPrivate(key *wire.PrivateKey, err error) error {
	if err != nil {
		return check.Violated("a valid key is refused: %v", err)
	}
	return errors.Join(same("the algorithm", key.Algorithm(), p.algorithm), p.isPublic(key.Public(), nil))
}

func derivation(p pair, _ string) error {
	raw := p.theirs.Public()
	size := len(raw)
	unpacked, err := wire.NewPublicKey(p.algorithm, raw)
	clear(raw)
	all := []error{p.isPrivate(p.ours, nil), p.isPublic(unpacked, err)}
	for _, length := range []int{0, size - 1, size + 1} {
		cause := fmt.Sprintf("%s has %d bytes, not %d", p.algorithm, size, length)
		all = append(all, refused(wire.NewPublicKey(p.algorithm, make([]byte, length)))(cause))
	}
	for _, length := range []int{0, 31, 33, 64} {
		all = append(all, refused(wire.NewPrivateKey(p.algorithm, make([]byte, length)))(fmt.Sprint("32 bytes, not ", length)))
	}
	return errors.Join(all...)
}

// generation demands that every byte of a new key's seed is drawn anew. By chance, one stays the same in eight
// keys once in 2^51 runs.
func generation(p pair, _ string) error {
	var seeds [][]byte
	for range 8 {
		key, err := wire.GenerateKey(p.algorithm)
		if err != nil {
			return err
		}
		file, err := key.PEM()
		if err := errors.Join(err, same("the algorithm", key.Algorithm(), p.algorithm)); err != nil {
			return err
		}
		der := derOf(file)
		seeds = append(seeds, der[max(len(der)-32, 0):])
	}
	for i := range seeds[0] {
		if !slices.ContainsFunc(seeds, func(s []byte) bool { return s[i] != seeds[0][i] }) {
			return check.Violated("byte %d is the same in the seeds of eight new keys", i)
		}
	}
	return nil
}

func signingBytes(p pair, _ string) error {
	message, longest := []byte("message"), strings.Repeat("c", 255)
	first, firstErr := p.ours.Sign(message, longest)
	second, secondErr := p.ours.Sign(message, longest)
	empty, emptyErr := p.ours.Sign(nil, "")
	if err := errors.Join(firstErr, secondErr, emptyErr); err != nil {
		return err
	}
	_, tooLong := p.ours.Sign(message, longest+"c")
	mldsa := p.algorithm != wire.Ed25519
	return errors.Join(
		same("the peer's verdict", p.theirs.Verify(message, longest, first), true),
		same("the peer's verdict on a second signature", p.theirs.Verify(message, longest, second), true),
		same("the peer's verdict on the empty message", p.theirs.Verify(nil, "", empty), true),
		same("whether signing is randomized", !bytes.Equal(first, second), mldsa),
		same("whether a context of 256 bytes is refused", tooLong != nil, mldsa),
	)
}

func verifyingBytes(p pair, _ string) error {
	message := []byte("message")
	signature, signErr := p.theirs.Sign(message, "context")
	stranger, strangerErr := wire.NewPrivateKey(p.algorithm, seed(2))
	key, keyErr := wire.NewPublicKey(p.algorithm, p.theirs.Public())
	if err := errors.Join(signErr, strangerErr, keyErr); err != nil {
		return err
	}
	all := []error{
		same("the verdict on the peer's signature", key.Verify(message, "context", signature), true),
		same("the verdict on another message", key.Verify([]byte("messagE"), "context", signature), false),
		same("the verdict of another key", stranger.Public().Verify(message, "context", signature), false),
	}
	for _, other := range []string{"", "contexT", strings.Repeat("c", 256)} {
		all = append(all, same("the verdict in another context", key.Verify(message, other, signature), p.algorithm == wire.Ed25519))
	}
	size := len(signature)
	damaged := [][]byte{nil, signature[:size-1], append(slices.Clone(signature), 0), make([]byte, size)}
	for _, at := range []int{0, size / 2, size - 1} {
		flipped := slices.Clone(signature)
		flipped[at] ^= 1
		damaged = append(damaged, flipped)
	}
	for i, other := range damaged {
		all = append(all, same(fmt.Sprint("the verdict on damaged signature ", i), key.Verify(message, "context", other), false))
	}
	return errors.Join(all...)
}

// contexts holds both directions to W3: the prefix starts the signed bytes, and is ML-DSA's context.
func (t twin) contexts(p pair, _ string) error {
	d := t.draw().with(".algorithm", quote(string(p.algorithm)))
	canonical, _ := t.read(d.String())
	signed := t.Prefix + "\x00" + canonical
	body, err := t.goValue(canonical, d.with(".algorithm", `""`).String())
	if err != nil {
		return err
	}
	envelope, err := wire.Sign(p.ours, body)
	if err != nil {
		return err
	}
	ours, err := wire.Parse(envelope)
	if err != nil {
		return err
	}
	all := []error{same("the peer's verdict", p.theirs.Verify([]byte(signed), t.Prefix, ours.Signature), true)}
	for _, c := range []struct {
		name, bytes, context string
		valid                bool
	}{
		{"as W3 says", signed, t.Prefix, true},
		{"with no context", signed, "", p.algorithm == wire.Ed25519},
		{"with no prefix", canonical, t.Prefix, false},
	} {
		signature, signErr := p.theirs.Sign([]byte(c.bytes), c.context)
		theirs, parseErr := wire.Parse([]byte(t.frame(canonical, signature)))
		if err := errors.Join(signErr, parseErr); err != nil {
			return err
		}
		all = append(all, same("the verdict on a signature "+c.name, theirs.Verify(p.ours.Public()), c.valid))
	}
	return errors.Join(all...)
}

func onlyAlgorithms(want []wire.Algorithm) error {
	all := []error{same("the list", fmt.Sprint(wire.Algorithms()), fmt.Sprint(want))}
	for _, other := range []wire.Algorithm{"", "ed25519", "Ed448", "Dilithium2"} {
		causes := []string{fmt.Sprintf("%q", other), string(want[0])}
		all = append(all, refused(wire.GenerateKey(other))(causes...), refused(wire.NewPrivateKey(other, seed(1)))(causes...),
			refused(wire.NewPublicKey(other, seed(1)))(causes...))
	}
	return errors.Join(all...)
}
