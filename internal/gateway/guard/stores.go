package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/policy"
)

func storesFolder() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "tac"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "tac"), err
}

// Stores returns the folder in which gateways keep their stores unless they are told otherwise, and the stores in it.
func Stores() (parent string, stores []string, err error) {
	if parent, err = storesFolder(); err != nil {
		return "", nil, fmt.Errorf("finding the folder of your stores: %w", err)
	}
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		if dir := filepath.Join(parent, entry.Name()); holdsStore(dir) {
			stores = append(stores, dir)
		}
	}
	return parent, stores, err
}

// holdsStore is also true of a folder that cannot be searched, so that a store in it is not silently passed over.
func holdsStore(dir string) bool {
	return slices.ContainsFunc([]string{folder.Database, folder.Remote, folder.Archive}, func(name string) bool {
		return folder.Exists(filepath.Join(dir, name))
	})
}

// locate fills in the store and the policy. A client's configuration goes through no shell, so it expands ~ too.
func (o *Options) locate() (err error) {
	places := here(nil)
	if o.Store == "" {
		if o.Store, err = storeFor(o.Server); err != nil {
			return err
		}
	}
	store, storeErr := filepath.Abs(places.Expand(o.Store))
	file, fileErr := filepath.Abs(cmp.Or(places.Expand(o.Policy), filepath.Join(store, folder.Policy)))
	o.Store, o.Policy = store, file
	return errors.Join(storeErr, fileErr)
}

// version matches the end of an argument that picks a release of a package or an image.
var version = regexp.MustCompile(`((@|==)v?\d+(\.\d+){0,2}([-+][\w.]+)?|:v?\d+\.\d+(\.\d+)?|[@:](latest|next))$`)

func unversioned(server []string, working string) []string {
	server = absolute(server, working)
	for i, argument := range server {
		server[i] = version.ReplaceAllString(argument, "")
	}
	return server
}

// storeFor returns the default store of a server's command. Another version of a server keeps the store, with its rules
// and its denials, and waits there for the operator to accept it.
func storeFor(server []string) (string, error) {
	parent, stores, err := Stores()
	own := filepath.Join(parent, filepath.Base(server[0])+"-"+string(serverDigest(server)[:12]))
	if err != nil || slices.Contains(stores, own) {
		return own, err
	}
	for _, dir := range stores {
		o := readOffering(dir) // Without one, it has no command.
		if slices.Equal(unversioned(o.Server, o.Places.Working), unversioned(server, here(nil).Working)) {
			return dir, nil
		}
	}
	return own, nil
}

// formerPolicies returns those of the user's other stores whose server shares a tool with this one, or whose command this
// one only adds to. A first policy starts from them, so that a changed command never leads to fewer rules.
func formerPolicies(ctx context.Context, own string, current offering) (formers []policy.Former, err error) {
	if parent, _ := storesFolder(); filepath.Dir(own) != parent { // A store that is kept elsewhere needs no such folder.
		return nil, nil
	}
	_, stores, err := Stores()
	if err != nil {
		return nil, err
	}
	for _, dir := range stores { // The new store is among them, and has no policy yet.
		o := readOffering(dir) // Without one, its policy still names its tools.
		p, err := policyOfStore(ctx, dir)
		known := func(t policy.Tool) bool { return o.tool(t.Name).Name != "" || p != nil && p.Tools[t.Name] != nil }
		switch {
		case !current.resembles(o.Server) && !slices.ContainsFunc(current.Tools, known):
		case err != nil:
			return nil, fmt.Errorf("reading the rules of %s, which may be for the same server (--policy or --store does without them): %w", dir, err)
		case p != nil:
			formers = append(formers, policy.Former{Policy: p, Store: dir, Offered: o.Tools})
		}
	}
	return formers, nil
}

// resembles reports whether this server's command only adds to another. One that has listed no tool resembles any other
// command of its program.
func (o offering) resembles(other []string) bool {
	if len(o.Tools) == 0 {
		return len(other) > 0 && other[0] == o.Server[0]
	}
	return len(other) > 1 && len(other) < len(o.Server) && slices.Equal(other, o.Server[:len(other)])
}

// policyOfStore returns nil for a store that has no policy yet.
func policyOfStore(ctx context.Context, dir string) (*policy.Policy, error) {
	s, err := consumer.Open(dir)
	if err != nil {
		return nil, err
	}
	p, err := policyInForce(ctx, s)
	if errors.Is(err, consumer.ErrUnknownSeries) {
		err = nil
	}
	return p, errors.Join(err, s.Close())
}
