// Command worker does one task of package trial. The experiments build it, clean or under a mutant.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/tac/tac/harness/internal/trial"
)

func main() {
	out, err := trial.Work(context.Background(), os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	fmt.Printf("%s\n", out)
}
