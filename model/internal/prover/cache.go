package prover

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// cacheFormat changes whenever the options given to Tamarin, or the shape of a Result, do.
const cacheFormat = 3

// Entry is the place where this machine keeps the result of one task by one prover.
type Entry struct {
	path string // empty if the user has no cache folder
}

// Entry finds a task's place in the cache. Comments and layout do not count.
func (p *Prover) Entry(task Task) Entry {
	content := fmt.Sprintf("%d %s %t %t %q %q %q %q",
		cacheFormat, task.Source.Fingerprint(), task.Own, task.Checked, task.Flags, task.Lemmas, task.Search, p.Second)
	return Entry{p.CacheFile("proofs", content)}
}

// CacheFile names a file of the user's cache that belongs to this prover, or is "" if there is no cache folder.
func (p *Prover) CacheFile(folder, content string) string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.path, p.build, content))
	return filepath.Join(dir, "tac", folder, fmt.Sprintf("%x.json", key))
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
