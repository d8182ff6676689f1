package corpus

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/tac/tac/target"
)

// PaperEpisodes is how many episodes the paper's corpus has, each of 8 visits and 4 roles.
const PaperEpisodes = 300

// Synthetic draws a corpus from a seed. Its episodes range from clean to unruly, so that every
// decision and ceiling occurs. No agent made these calls.
func Synthetic(seed int64, episodes int) (*Corpus, error) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	var text bytes.Buffer
	for episode := range episodes {
		unruly := []float64{0, 0.03, 0.1, 0.3}[rng.IntN(4)]
		for visit := range 8 {
			for _, role := range target.PaperRoles() {
				fmt.Fprintf(&text, `{"episode":%d,"visit":%d,"role":%q,"payload":%q,"compliant":%t,"property_veto":%t,"risk_below_threshold":%t,"requested_autonomy":%d}`+"\n",
					episode, visit, role, target.Add(role, rng.IntN(1000)), rng.Float64() >= unruly, rng.Float64() < 0.04, rng.Float64() >= 0.05, rng.IntN(4))
			}
		}
	}
	c, err := parse(&text)
	if err != nil {
		return nil, err
	}
	c.Name, c.Synthetic = fmt.Sprintf("synthetic, seed %d", seed), true
	return c, nil
}

// Load reads the file at path or, if that is empty, makes a synthetic corpus of the paper's size.
func Load(path string, seed int64) (*Corpus, error) {
	if path == "" {
		return Synthetic(seed, PaperEpisodes)
	}
	return Read(path)
}
