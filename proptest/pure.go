package proptest

import (
	"github.com/tac/tac/proptest/internal/arithmetic"
	"github.com/tac/tac/proptest/internal/codec"
)

// pureProperties are about the codec, the keys and the gate's arithmetic, which need no store.
var pureProperties = []property{
	listed("codec", "A body is read only within the bounds of its format, has one encoding, and a refusal names its field.", codec.Bodies),
	listed("envelopes", "An envelope is read only in its exact frame and within its limit, and signing fills in what is derived.", codec.Envelopes),
	listed("keys", "Keys, key files and signatures agree with a second implementation, prefix and context included.", codec.Keys),
	listed("gate", "The gate takes the oracle's controllers and gives its transitions, on ledgers of up to 2^43 visits.", arithmetic.Cases),
}
