package proptest

// pureProperties are about the codec, the keys and the gate's arithmetic, which need no store.
var pureProperties = []property{}
