package oracle

import (
	"compress/gzip"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// openReference opens a file of reference data that others computed, in the folder that TAC_SHARED names.
func openReference(t *testing.T, name string) *os.File {
	t.Helper()
	folder := os.Getenv("TAC_SHARED")
	if folder == "" {
		t.Skip("TAC_SHARED is not set")
	}
	file, err := os.Open(filepath.Join(folder, name))
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestCorpusReasonCounts(t *testing.T) {
	text, err := gzip.NewReader(openReference(t, "corpus/tau-bench.jsonl.gz"))
	must(t, err)
	type row struct {
		Episode, Visit int
		Role           string
		Observation
	}
	var rows []row
	for decoder := json.NewDecoder(text); decoder.More(); {
		var r row
		must(t, decoder.Decode(&r))
		rows = append(rows, r)
	}
	for rule, want := range map[string]map[string]int{
		"tac":     {"ok": 7963, "above_ceiling": 910, "norm_violation": 235, "property_veto": 348, "residual_risk": 144},
		"static":  {"ok": 8434, "norm_violation": 553, "property_veto": 364, "residual_risk": 249},
		"outcome": {"ok": 7918, "above_ceiling": 1045, "norm_violation": 171, "property_veto": 348, "residual_risk": 118},
		"team":    {"ok": 7972, "above_ceiling": 901, "norm_violation": 237, "property_veto": 349, "residual_risk": 141},
	} {
		episodes := map[int]*Episode{}
		for _, r := range rows {
			if episodes[r.Episode] == nil {
				episodes[r.Episode] = episodeOf(t, Controller{Rule: rule}, 8, "monitoring", "scoring", "access", "response")
			}
			must(t, episodes[r.Episode].Observe(r.Visit, r.Role, r.Observation))
		}
		reasons := map[string]int{}
		for _, e := range episodes {
			for _, transition := range e.Transitions() {
				reasons[transition.Reason]++
			}
		}
		equal(t, rule, reasons, want)
	}
}

func TestExchangeVectors(t *testing.T) {
	var exchanges []struct {
		Algorithm, Audience string
		Messages            []struct{ Envelope, Payload, Outcome string }
		Transitions         []Transition
	}
	must(t, json.NewDecoder(openReference(t, "vectors/exchange.json")).Decode(&exchanges))
	equal(t, "exchanges", len(exchanges), 4)
	for _, exchange := range exchanges {
		c := NewConsumer(exchange.Audience, "root")
		for _, message := range exchange.Messages {
			equal(t, exchange.Algorithm, submitHonest(t, c, message.Envelope, message.Payload), Answer{Outcome: message.Outcome})
		}
		status, _ := c.Status("ep-1")
		equal(t, "number of transitions", len(status.Transitions), 8)
		equal(t, exchange.Algorithm, status.Transitions, exchange.Transitions)
	}
}

// submitHonest submits an envelope on the assumption that the key it names did sign it.
func submitHonest(t *testing.T, c *Consumer, envelope, payload string) Answer {
	t.Helper()
	var m struct {
		Grants  *Grants
		Plan    *Plan
		Request *Request
		Receipt *Receipt
	}
	must(t, json.Unmarshal([]byte(envelope), &m))
	digest := sha512.Sum384([]byte(payload))
	env := Envelope{PayloadDigest: hex.EncodeToString(digest[:])}
	switch {
	case m.Grants != nil:
		return c.SubmitGrants(*m.Grants, byRoot)
	case m.Plan != nil:
		return c.SubmitPlan(*m.Plan, byRoot)
	case m.Request != nil:
		grant, _ := find(c.grants.Agents, func(g AgentGrant) bool { return g.KeyID == m.Request.KeyID })
		env.SignedBy = grant.PublicKey
		return c.SubmitRequest(*m.Request, env)
	default:
		grant, _ := find(c.grants.Observers, func(g ObserverGrant) bool { return g.KeyID == m.Receipt.KeyID })
		env.SignedBy = grant.PublicKey
		return c.SubmitReceipt(*m.Receipt, env)
	}
}
