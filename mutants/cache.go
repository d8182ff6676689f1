package mutants

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/mutants/internal/derive"
)

// cache keeps the trials that this machine has made. A trial stands for as long as these are unchanged:
//
//   - the body of each function of the product that it entered;
//   - all the rest of its program: declarations, tests, properties, embedded files, modules and the toolchain;
//   - the files and variables that it read, if it is a Go test;
//   - the campaign's own code.
type cache struct {
	file     string
	programs map[string]derive.Digest

	mu sync.Mutex
	stored
}

// stored is the content of the cache's file. Its lists give the numbers in each trial's sets their meaning.
type stored struct {
	Functions []derive.Digest
	Mutants   []string
	Trials    map[string]kept
	// Noticers names the run that last noticed each mutant, by id. These are hints, and outlast any edit.
	Noticers map[string]string
}

type kept struct {
	Case    string
	Program derive.Digest
	Ending  ending
}

// cacheFileOf gives each checkout a file of its own. Unpacked copies of the source share one.
func cacheFileOf(root string) string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		root = ""
	}
	return filepath.Join(dir, "tac", "mutants", fmt.Sprintf("%.8x.gob.gz", sha256.Sum256([]byte(root))))
}

// openCache returns the trials that still stand.
func (b *Builder) openCache(ctx context.Context, program *derive.Program, g *graph) (*cache, error) {
	c := &cache{file: b.cacheFile, stored: stored{Trials: map[string]kept{}, Noticers: map[string]string{}}}
	var err error
	if c.programs, err = b.digests(ctx, program, g); err != nil {
		return nil, err
	}
	for _, function := range program.Functions {
		c.Functions = append(c.Functions, function.Digest)
	}
	for _, m := range program.Mutants {
		c.Mutants = append(c.Mutants, m.Name)
	}
	old := readCache(c.file)
	maps.Copy(c.Noticers, old.Noticers)
	functions, mutants := renumbering(old.Functions, c.Functions), renumbering(old.Mutants, c.Mutants)
	for key, trial := range old.Trials {
		var unchanged bool
		trial.Ending.Entered, unchanged = trial.Ending.Entered.renumbered(functions)
		if unchanged && trial.Program == c.programs[programOf(trial.Case)] && b.stillRead(trial.Ending.Inputs) {
			trial.Ending.Changed, _ = trial.Ending.Changed.renumbered(mutants)
			trial.Ending.cached = true
			c.Trials[key] = trial
		}
	}
	return c, nil
}

// readCache takes a file that is missing or damaged for an empty one. The checksum of gzip shows the damage.
func readCache(path string) (old stored) {
	file, err := os.Open(path)
	if err != nil {
		return stored{}
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return stored{}
	}
	text, err := io.ReadAll(unpacked)
	if err != nil || gob.NewDecoder(bytes.NewReader(text)).Decode(&old) != nil {
		return stored{}
	}
	return old
}

// digests returns, for each program, a digest of all that goes into it but the bodies of the product's functions.
func (b *Builder) digests(ctx context.Context, program *derive.Program, g *graph) (map[string]derive.Digest, error) {
	command := grouped(ctx, "go", "env", "GOVERSION", "GOOS", "GOARCH", "GOAMD64", "GOARM64", "GOEXPERIMENT", "GOFLAGS", "GODEBUG")
	command.Dir, command.Env = b.root, b.goEnvironment()
	common, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("asking for the Go toolchain's version: %w", err)
	}
	common = fmt.Appendln(common, os.Getenv(postgres.Variable), os.Getuid())
	for _, pattern := range []string{"go.mod", "go.sum", "mutants/*.go", "mutants/internal/derive/*.go", "internal/schemata/*.go"} {
		files, _ := fs.Glob(os.DirFS(b.root), pattern) // The patterns are well formed.
		for _, file := range files {
			if !strings.HasSuffix(file, "_test.go") {
				common = fmt.Appendln(common, file, b.describe(file))
			}
		}
	}
	digests := map[string]derive.Digest{}
	for name, files := range g.files {
		sum := sha256.New()
		sum.Write(common)
		for _, file := range files {
			if outline, marked := program.Outlines[file]; marked {
				fmt.Fprintln(sum, file, outline)
			} else {
				fmt.Fprintln(sum, file, b.describe(file))
			}
		}
		digests[name] = derive.Digest(sum.Sum(nil))
	}
	return digests, nil
}

// get returns a trial's ending. With fresh, it returns none from an earlier process.
func (c *cache) get(key string, fresh bool) (ending, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	trial, known := c.Trials[key]
	return trial.Ending, known && (!fresh || !trial.Ending.cached)
}

func (c *cache) put(key, name string, end ending) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key != "" {
		c.Trials[key] = kept{name, c.programs[programOf(name)], end}
	}
}

// forget drops every trial of a case that the clean code has failed, since none of them means anything.
func (c *cache) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.Trials, func(_ string, trial kept) bool { return trial.Case == name })
}

func (c *cache) noticer(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Noticers[id]
}

func (c *cache) setNoticer(id, run string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Noticers[id] = run
}

// save replaces the file in one step, so that another process reads either the old one or the new.
func (c *cache) save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.file), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(c.file), "")
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // It fails only for an unknown level.
	if err := errors.Join(gob.NewEncoder(packed).Encode(c.stored), packed.Close(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), c.file)
}

// saveCache keeps the trials for the next run. Without them that run is only slower, so a failure is no error.
func (r *runner) saveCache(progress func(line string)) {
	if err := r.cache.save(); err != nil && progress != nil {
		progress("the mutants' results were not kept: " + err.Error())
	}
}
