package prover

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// cacheFormat changes whenever the options given to Tamarin, or the shape of a Result, do.
const cacheFormat = 1

// Entry is the place where this machine keeps the result of one task by one prover.
type Entry struct {
	path string // empty if the user has no cache folder
}

// Entry finds a task's place in the cache. content must stand for all that the theory says.
func (p *Prover) Entry(content string, task Task) Entry {
	dir, err := os.UserCacheDir()
	if err != nil {
		return Entry{}
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q %q", cacheFormat, p.path, p.build, content, task.Lemmas, task.Search))
	return Entry{filepath.Join(dir, "tac", "proofs", fmt.Sprintf("%x.json", key))}
}

// Load returns the result of an earlier run. A damaged entry is no entry.
func (e Entry) Load() (Result, bool) {
	var result Result
	data, err := os.ReadFile(e.path)
	if err != nil || json.Unmarshal(data, &result) != nil {
		return Result{}, false
	}
	return result, len(result.Lemmas) > 0
}

// Store keeps the result of a real run.
func (e Entry) Store(result Result) error {
	if e.path == "" {
		return nil
	}
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(e.path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(e.path, data, 0o600)
}
