// Command primitives times signing and verifying a message of 1,040 bytes, and prints the samples in
// microseconds as JSON. It imports little, since E3 builds it in three ways.
//
//	primitives CALLS
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/tac/tac/impl/wire"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run() error {
	calls, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil {
		return err
	}
	micros := map[string][]float64{}
	message, context := make([]byte, 1040), wire.KindReceipt.Prefix()
	for _, algorithm := range wire.Algorithms() {
		key, err := wire.GenerateKey(algorithm)
		if err != nil {
			return err
		}
		note := func(stage string, since time.Time) {
			name := stage + " " + string(algorithm)
			micros[name] = append(micros[name], float64(time.Since(since).Nanoseconds())/1000)
		}
		for range calls {
			start := time.Now()
			signature, err := key.Sign(message, context)
			note("sign", start)
			start = time.Now()
			valid := key.Public().Verify(message, context, signature)
			if note("verify", start); err != nil || !valid {
				return errors.Join(err, errors.New("a signature does not verify"))
			}
		}
	}
	return json.NewEncoder(os.Stdout).Encode(micros)
}
