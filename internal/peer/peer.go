// Package peer is a second implementation of TAC's keys and signatures, for checks of the first. Its ML-DSA is
// filippo.io/mldsa, the Go project's, which shares no code with circl. Its Ed25519 is the standard library's,
// which impl/wire uses only to verify.
package peer

import (
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"filippo.io/mldsa"
	"filippo.io/mldsa/x509"
)

// Module is the path of the module that provides ML-DSA.
const Module = "filippo.io/mldsa"

// Key is a private key. One of its two signers is set.
type Key struct {
	mldsa           *mldsa.PrivateKey
	ed25519         ed25519.PrivateKey
	private, public []byte // DER
}

// NewKey derives a key from its 32-byte seed. The algorithm is named as in a grant.
func NewKey(algorithm string, seed []byte) (*Key, error) {
	var k Key
	var signer crypto.Signer
	sets := []mldsa.Parameters{mldsa.MLDSA44(), mldsa.MLDSA65(), mldsa.MLDSA87()}
	switch at := slices.IndexFunc(sets, func(p mldsa.Parameters) bool { return p.String() == algorithm }); {
	case at >= 0:
		var err error
		if k.mldsa, err = mldsa.NewPrivateKey(sets[at], seed); err != nil {
			return nil, err
		}
		signer = k.mldsa
	case algorithm == "Ed25519":
		k.ed25519 = ed25519.NewKeyFromSeed(seed)
		signer = k.ed25519
	default:
		return nil, fmt.Errorf("the peer has no algorithm %q", algorithm)
	}
	var privateErr, publicErr error
	k.private, privateErr = x509.MarshalPKCS8PrivateKey(signer)
	k.public, publicErr = x509.MarshalPKIXPublicKey(signer.Public())
	return &k, errors.Join(privateErr, publicErr)
}

// Public returns a copy of the raw public key.
func (k *Key) Public() []byte {
	if k.mldsa == nil {
		return k.ed25519.Public().(ed25519.PublicKey)
	}
	return k.mldsa.PublicKey().Bytes()
}

// Files returns the key as PEM files of PKCS#8 and SubjectPublicKeyInfo.
func (k *Key) Files() (private, public []byte) {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: k.private}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: k.public})
}

// Sign signs deterministically. Ed25519 ignores the context.
func (k *Key) Sign(message []byte, context string) ([]byte, error) {
	if k.mldsa == nil {
		return ed25519.Sign(k.ed25519, message), nil
	}
	return k.mldsa.SignDeterministic(message, &mldsa.Options{Context: context})
}

// Verify reports whether this key made the signature.
func (k *Key) Verify(message []byte, context string, signature []byte) bool {
	if k.mldsa == nil {
		return ed25519.Verify(k.Public(), message, signature)
	}
	return mldsa.Verify(k.mldsa.PublicKey(), message, signature, &mldsa.Options{Context: context}) == nil
}
