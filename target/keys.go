package target

import (
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/tac/tac/impl/wire"
)

// NewKey makes a fresh key.
func NewKey(algorithm wire.Algorithm) *wire.PrivateKey { return must(wire.GenerateKey(algorithm)) }

var namedKeys sync.Map // of *wire.PrivateKey, by algorithm and name

// NamedKey derives a key from its name, so that a file of cases needs to hold none. It is no secret.
func NamedKey(algorithm wire.Algorithm, name string) *wire.PrivateKey {
	name = string(algorithm) + " " + name
	key, known := namedKeys.Load(name)
	if !known {
		seed := sha256.Sum256([]byte(name))
		key = must(wire.NewPrivateKey(algorithm, seed[:]))
		namedKeys.Store(name, key)
	}
	return key.(*wire.PrivateKey)
}

// Sign signs a body that is known to be valid.
func Sign(key *wire.PrivateKey, body wire.Signable) []byte { return must(wire.Sign(key, body)) }

// SignAnyway signs as an attacker does: any bytes as the body of a kind, under any prefix. It neither
// checks the body nor fills in what is derived.
func SignAnyway(key *wire.PrivateKey, kind wire.Kind, prefix string, body []byte) []byte {
	signature := must(key.Sign(slices.Concat([]byte(prefix), []byte{0}, body), prefix))
	return wire.Frame(nil, kind, body, signature)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
