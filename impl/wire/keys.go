package wire

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/cloudflare/circl/sign"
	circled25519 "github.com/cloudflare/circl/sign/ed25519"
	"github.com/cloudflare/circl/sign/mldsa/mldsa44"
	"github.com/cloudflare/circl/sign/mldsa/mldsa65"
	"github.com/cloudflare/circl/sign/mldsa/mldsa87"
)

// Algorithm is a signature algorithm.
type Algorithm string

// The algorithms. MLDSA44 is the default.
const (
	MLDSA44 Algorithm = "ML-DSA-44"
	MLDSA65 Algorithm = "ML-DSA-65"
	MLDSA87 Algorithm = "ML-DSA-87"
	Ed25519 Algorithm = "Ed25519"
)

// Algorithms lists every algorithm.
func Algorithms() []Algorithm { return []Algorithm{MLDSA44, MLDSA65, MLDSA87, Ed25519} }

var schemes = map[Algorithm]sign.Scheme{
	MLDSA44: mldsa44.Scheme(), MLDSA65: mldsa65.Scheme(), MLDSA87: mldsa87.Scheme(), Ed25519: circled25519.Scheme(),
}

func (a Algorithm) scheme() (sign.Scheme, error) {
	scheme, known := schemes[a]
	if !known {
		return nil, fmt.Errorf("the algorithm %q is not one of %s", a, strings.Join(scalarAlgorithm.enum, ", "))
	}
	return scheme, nil
}

// PublicKey verifies signatures. It is unpacked once, so keep it. It is safe for concurrent use.
type PublicKey struct {
	key sign.PublicKey
	raw []byte
}

// NewPublicKey unpacks a raw public key.
func NewPublicKey(algorithm Algorithm, raw []byte) (*PublicKey, error) {
	scheme, err := algorithm.scheme()
	if err != nil {
		return nil, err
	}
	if len(raw) != scheme.PublicKeySize() {
		return nil, fmt.Errorf("a public key for %s has %d bytes, not %d", algorithm, scheme.PublicKeySize(), len(raw))
	}
	key, err := scheme.UnmarshalBinaryPublicKey(raw)
	if err != nil {
		return nil, err
	}
	return wrapPublic(key)
}

func wrapPublic(key sign.PublicKey) (*PublicKey, error) {
	if _, err := Algorithm(key.Scheme().Name()).scheme(); err != nil {
		return nil, err
	}
	raw, err := key.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return &PublicKey{key, raw}, nil
}

// Algorithm returns the key's algorithm.
func (k *PublicKey) Algorithm() Algorithm { return Algorithm(k.key.Scheme().Name()) }

// Hex returns the raw key in hex, as a grant lists it.
func (k *PublicKey) Hex() string { return hex.EncodeToString(k.raw) }

// Digest returns the SHA-384 of the raw key.
func (k *PublicKey) Digest() Digest { return Sum(k.raw) }

// Verify checks a signature over any bytes. Ed25519 takes no context, and ignores it.
func (k *PublicKey) Verify(message []byte, context string, signature []byte) bool {
	scheme := k.key.Scheme()
	if len(signature) != scheme.SignatureSize() {
		return false
	}
	if k.Algorithm() == Ed25519 {
		return ed25519.Verify(k.raw, message, signature)
	}
	return scheme.Verify(k.key, message, signature, &sign.SignatureOpts{Context: context})
}

// PrivateKey signs. It is safe for concurrent use.
type PrivateKey struct {
	key    sign.PrivateKey
	public *PublicKey
}

const seedSize = 32

// GenerateKey makes a key from the system's random source.
func GenerateKey(algorithm Algorithm) (*PrivateKey, error) {
	seed := make([]byte, seedSize)
	if _, err := rand.Read(seed); err != nil {
		return nil, err
	}
	return NewPrivateKey(algorithm, seed)
}

// NewPrivateKey derives a key from its 32-byte seed.
func NewPrivateKey(algorithm Algorithm, seed []byte) (*PrivateKey, error) {
	scheme, err := algorithm.scheme()
	if err != nil {
		return nil, err
	}
	if len(seed) != seedSize {
		return nil, fmt.Errorf("a seed has %d bytes, not %d", seedSize, len(seed))
	}
	_, key := scheme.DeriveKey(seed)
	return wrapPrivate(key)
}

func wrapPrivate(key sign.PrivateKey) (*PrivateKey, error) {
	public, err := wrapPublic(key.Public().(sign.PublicKey))
	if err != nil {
		return nil, err
	}
	return &PrivateKey{key, public}, nil
}

// Public returns the key's public half.
func (k *PrivateKey) Public() *PublicKey { return k.public }

// Algorithm returns the key's algorithm.
func (k *PrivateKey) Algorithm() Algorithm { return k.public.Algorithm() }

// Sign signs any bytes: ML-DSA pure and randomized, Ed25519 without the context. To sign a TAC
// message, use the function [Sign].
func (k *PrivateKey) Sign(message []byte, context string) ([]byte, error) {
	const randomized = true
	signature := make([]byte, k.key.Scheme().SignatureSize())
	switch key := k.key.(type) {
	case *mldsa44.PrivateKey:
		return signature, mldsa44.SignTo(key, message, []byte(context), randomized, signature)
	case *mldsa65.PrivateKey:
		return signature, mldsa65.SignTo(key, message, []byte(context), randomized, signature)
	case *mldsa87.PrivateKey:
		return signature, mldsa87.SignTo(key, message, []byte(context), randomized, signature)
	}
	return k.key.Scheme().Sign(k.key, message, nil), nil
}
