package wire

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/cloudflare/circl/pki"
	circled25519 "github.com/cloudflare/circl/sign/ed25519"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tac/tac/internal/durable"
)

// PEM returns the key as SubjectPublicKeyInfo.
func (k *PublicKey) PEM() ([]byte, error) { return pki.MarshalPEMPublicKey(k.key) }

// PEM returns the key as unencrypted PKCS#8, an ML-DSA key as its seed.
func (k *PrivateKey) PEM() ([]byte, error) {
	der, err := k.pkcs8()
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), nil
}

// pkcs8 leaves Ed25519 to crypto/x509, because pki writes 64 bytes where RFC 8410 has the seed.
func (k *PrivateKey) pkcs8() ([]byte, error) {
	if key, ok := k.key.(circled25519.PrivateKey); ok {
		return x509.MarshalPKCS8PrivateKey(ed25519.PrivateKey(key))
	}
	return pki.MarshalPKIXPrivateKey(k.key)
}

// ParsePublicKey reads a PEM file that holds a SubjectPublicKeyInfo.
func ParsePublicKey(text []byte) (*PublicKey, error) {
	der, err := pemBlock(text, "PUBLIC KEY")
	if err != nil {
		return nil, err
	}
	key, err := pki.UnmarshalPKIXPublicKey(der)
	if err != nil {
		return nil, fmt.Errorf("not an ML-DSA or Ed25519 public key: %w", err)
	}
	return wrapPublic(key)
}

// parsePrivateKey reads a PEM file that holds an unencrypted PKCS#8 key.
func parsePrivateKey(text []byte) (*PrivateKey, error) {
	der, err := pemBlock(text, "PRIVATE KEY")
	if err != nil {
		return nil, err
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(der) // What it cannot read, such as an ML-DSA key, is left to pki.
	if key, ok := parsed.(ed25519.PrivateKey); ok {
		return NewPrivateKey(Ed25519, key.Seed())
	}
	key, err := pki.UnmarshalPKIXPrivateKey(der)
	if err != nil {
		return nil, fmt.Errorf("not an ML-DSA or Ed25519 private key: %w", err)
	}
	return wrapPrivate(key)
}

// WriteFiles writes name.key, with mode 0600, and name.pub. It replaces neither.
func (k *PrivateKey) WriteFiles(name string) error {
	private, privateErr := k.PEM()
	public, publicErr := k.public.PEM()
	if err := errors.Join(privateErr, publicErr); err != nil {
		return err
	}
	if err := durable.Write(name+".key", private); err != nil {
		return err
	}
	if err := durable.Write(name+".pub", public); err != nil {
		return errors.Join(err, os.Remove(name+".key"))
	}
	return os.Chmod(name+".pub", 0o644)
}

// ReadPublicKey reads a public key file.
func ReadPublicKey(path string) (*PublicKey, error) { return readKey(path, ParsePublicKey) }

// ReadPrivateKey reads a private key file.
func ReadPrivateKey(path string) (*PrivateKey, error) { return readKey(path, parsePrivateKey) }

func readKey[K PublicKey | PrivateKey](path string, parse func([]byte) (*K, error)) (*K, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// pemBlock reads the first block of a file, which may start with a byte order mark.
func pemBlock(text []byte, label string) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, fmt.Errorf("found no complete PEM block: a key file starts with -----BEGIN %s-----", label)
	}
	if block.Type != label {
		return nil, fmt.Errorf("the file holds a PEM %q, and a %q is needed", block.Type, label)
	}
	return block.Bytes, nil
}
