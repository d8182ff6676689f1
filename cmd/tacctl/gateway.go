package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/gateway/guard"
)

// addGateway declares --store for a command about one gateway, which finds the user's only store by itself.
func (f *storeFlags) addGateway(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.dir, "store", "", "the gateway's folder, `DIR` (default: your only store)")
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.findGateway() }
}

func (f *storeFlags) findGateway() error {
	stores, err := gateways(f.cmd, f.dir)
	if len(stores) > 1 {
		var dirs []string
		for _, store := range stores {
			dirs = append(dirs, store.dir)
		}
		return fmt.Errorf("you have %d stores, so name one with --store\n%s", len(dirs), strings.Join(dirs, "\n"))
	}
	if err == nil {
		f.dir = stores[0].dir
	}
	return err
}

// addGateways declares --store for a command that otherwise works across all of the user's stores.
func addGateways(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "store", "", "only the gateway's folder `DIR` (default: all of your stores)")
}

// gateways returns the store that is named, or else all that the user has, of which there must be one.
func gateways(cmd *cobra.Command, dir string) (stores []*storeFlags, err error) {
	if dir != "" {
		return []*storeFlags{{cmd: cmd, dir: dir}}, nil
	}
	parent, dirs, err := guard.Stores()
	if err == nil && len(dirs) == 0 {
		err = fmt.Errorf("%s has no store, so name one with --store", parent)
	}
	for _, dir := range dirs {
		stores = append(stores, &storeFlags{cmd: cmd, dir: dir})
	}
	return stores, err
}

// inEach calls use for each of the stores, so that one which fails hides no other. Among several, suffix names the store.
func inEach(stores []*storeFlags, use func(store *storeFlags, suffix string) error) (err error) {
	for _, store := range stores {
		err = errors.Join(err, inOneOf(stores, store, use))
	}
	return err
}

// inAllAtOnce is [inEach] for a use that lasts. It warns of a store that fails while others go on.
func inAllAtOnce(cmd *cobra.Command, stores []*storeFlags, use func(store *storeFlags, suffix string) error) (err error) {
	ended := make(chan error)
	for _, store := range stores {
		go func() { ended <- inOneOf(stores, store, use) }()
	}
	for range stores[1:] {
		if failure := <-ended; failure != nil {
			cmd.PrintErrln("tacctl: warning: no longer following", failure)
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, <-ended)
}

func inOneOf(stores []*storeFlags, store *storeFlags, use func(store *storeFlags, suffix string) error) error {
	if len(stores) == 1 {
		return use(store, "")
	}
	if err := use(store, fmt.Sprintf("  in %q", filepath.Base(store.dir))); err != nil {
		return fmt.Errorf("%s: %w", store.dir, err)
	}
	return nil
}

// confirm shows what is about to be signed, and asks first if there is a terminal to ask at.
func confirm(cmd *cobra.Command, what, question string) error {
	if err := say(cmd, "%s", what); err != nil {
		return err
	}
	in, _ := cmd.InOrStdin().(*os.File) // A nil file has no descriptor, and so is no terminal.
	if !term.IsTerminal(int(in.Fd())) {
		return nil
	}
	cmd.PrintErrf("%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // No answer is no.
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return exit.Fail(errors.New("nothing was signed"))
}

// optionalKey returns nil for no file.
func optionalKey(file string) (*wire.PrivateKey, error) {
	if file == "" {
		return nil, nil
	}
	return wire.ReadPrivateKey(file)
}
