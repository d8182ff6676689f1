package calls

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"

	"github.com/tac/tac/impl/gate"
)

// cacheVersion must change whenever the fold does, so that an earlier release's cache is not taken for this one's.
const cacheVersion = "TAC calls 1"

func checksum(body []byte) []byte {
	sum := sha256.Sum256(append([]byte(cacheVersion), body...))
	return sum[:]
}

// Encode writes the index as a cache.
func (x *Index) Encode() ([]byte, error) {
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(&x.state)
	return append(checksum(body.Bytes()), body.Bytes()...), err
}

// Decode reads a cache. For one that is missing, damaged or of another release, it returns a new index.
func Decode(cache []byte) *Index {
	x := New()
	x.Head.Sequence = 0 // The decoder leaves alone a field whose value was zero.
	sum, body := cache[:min(sha256.Size, len(cache))], cache[min(sha256.Size, len(cache)):]
	if !bytes.Equal(sum, checksum(body)) || gob.NewDecoder(bytes.NewReader(body)).Decode(&x.state) != nil {
		return New()
	}
	for _, c := range x.sorted() {
		x.add(c)
	}
	x.gate, _ = gate.New(x.Controller, []string{Role}) // Before the first standing plan there is none.
	return x
}
