package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/internal/peer"
	"github.com/tac/tac/internal/source"
)

// Environment is what someone needs to repeat a run.
type Environment struct {
	Date     string            `json:"date"`
	Commit   string            `json:"commit"`
	Source   string            `json:"source_sha256"`
	Seed     int64             `json:"seed"`
	Full     bool              `json:"full"` // the paper's batch counts
	Corpora  []corpus.Identity `json:"corpora,omitempty"`
	Versions []string          `json:"versions"`
	Hardware string            `json:"hardware"`
}

// namedModules lists the dependencies whose versions a report gives.
var namedModules = []string{
	"github.com/cloudflare/circl", peer.Module, "modernc.org/sqlite", "github.com/leanovate/gopter", "gonum.org/v1/gonum",
}

// Describe looks at this machine and the source tree.
func Describe(ctx context.Context, tree source.Tree, seed int64, full bool, corpora []*corpus.Corpus) Environment {
	e := Environment{
		Date: time.Now().UTC().Format(time.DateOnly), Commit: "unknown", Source: tree.Digest, Seed: seed, Full: full,
		Versions: []string{runtime.Version()}, Hardware: hardware(ctx),
	}
	if commit := output(ctx, "git", "-C", tree.Root, "rev-parse", "HEAD"); tree.Checkout && commit != "" {
		if e.Commit = commit; output(ctx, "git", "-C", tree.Root, "status", "--porcelain", "--", ".", ":!reports") != "" {
			e.Commit += ", with changes"
		}
	}
	for _, c := range corpora {
		e.Corpora = append(e.Corpora, c.Identity)
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if slices.Contains(namedModules, module.Path) {
				e.Versions = append(e.Versions, module.Path+" "+module.Version)
			}
		}
	}
	return e
}

// output is what a command prints, or "" if it is missing or fails.
func output(ctx context.Context, name string, args ...string) string {
	out, err := exec.CommandContext(ctx, name, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func hardware(ctx context.Context) string {
	var processor string
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		processor = string(match[1])
	} else if runtime.GOOS == "darwin" {
		processor = output(ctx, "sysctl", "-n", "machdep.cpu.brand_string")
	}
	return fmt.Sprintf("%s, %d cores, %s/%s", cmp.Or(processor, "an unknown processor"), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
}

// host tells machines apart without naming them.
func (e Environment) host() string {
	name, _ := os.Hostname() // without one, only the hardware tells
	return fmt.Sprintf("host %.4x (%s)", sha256.Sum256([]byte(name)), e.Hardware)
}

// Lines returns the environment as names and values.
func (e Environment) Lines() [][2]string {
	lines := [][2]string{{"date", e.Date}, {"commit", e.Commit}, {"source SHA-256", e.Source}, {"seed", fmt.Sprint(e.Seed)}}
	for _, c := range e.Corpora {
		lines = append(lines, [2]string{"corpus", fmt.Sprintf("%s, SHA-256 %s", c, c.SHA256)})
	}
	return append(lines, [2]string{"versions", strings.Join(e.Versions, ", ")}, [2]string{"hardware", e.Hardware})
}
