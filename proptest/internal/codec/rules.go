package codec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// publicKeyBytes has the sizes of FIPS 204 and RFC 8032.
var publicKeyBytes = map[string]int{"ML-DSA-44": 1312, "ML-DSA-65": 1952, "ML-DSA-87": 2592, "Ed25519": 32}

// related holds the fields, of any kind of body, that a rule relates to others.
type related struct {
	Schema, Episode, Role        string
	Visit                        int
	EventID                      string `json:"event_id"`
	Agents, Observers, Approvers []grantedKey
	IngressAlgorithm             string `json:"ingress_algorithm"`
	IngressKey                   string `json:"ingress_key"`
	Admission                    bool
	Roles                        []string
	Visits                       []map[string]map[string]json.RawMessage
}

type grantedKey struct {
	ID        string `json:"key_id"`
	Key       string `json:"public_key"`
	Algorithm string
}

// brokenRule applies W3, W4, P4 and P5 to a body whose fields are each within their bounds.
func (t twin) brokenRule(canonical string) *fault {
	var body related
	if err := json.Unmarshal([]byte(canonical), &body); err != nil {
		return faultAt(t.Kind, "%v", err)
	}
	if body.Schema != t.Prefix {
		return faultAt(t.Kind+".schema", "%s", t.Prefix)
	}
	if id := fmt.Sprintf("%s:%d:%s", body.Episode, body.Visit, body.Role); body.EventID != "" && body.EventID != id {
		return faultAt(t.Kind+".event_id", "%q", id)
	}
	if found := body.grantsFault(); found != nil {
		return found
	}
	if found := keyFault(t.Kind+".ingress_key", body.IngressAlgorithm, body.IngressKey); found != nil {
		return found
	}
	for i, role := range body.Roles {
		if slices.Index(body.Roles, role) < i {
			return faultAt(t.Kind+".roles", "%q is listed twice", role)
		}
	}
	return body.visitsFault()
}

func keyFault(path, algorithm, key string) *fault {
	if digits := 2 * publicKeyBytes[algorithm]; len(key) != digits {
		return faultAt(path, "%d hex digits, and a key for %s has %d", len(key), algorithm, digits)
	}
	return nil
}

func (body related) grantsFault() *fault {
	all := slices.Concat(body.Agents, body.Observers, body.Approvers)
	for i, grant := range all {
		path := fmt.Sprintf("grants.agents[%d]", i)
		if n := i - len(body.Agents); n >= len(body.Observers) {
			path = fmt.Sprintf("grants.approvers[%d]", n-len(body.Observers))
		} else if n >= 0 {
			path = fmt.Sprintf("grants.observers[%d]", n)
		}
		if slices.ContainsFunc(all[:i], func(earlier grantedKey) bool { return earlier.ID == grant.ID }) {
			return faultAt(path+".key_id", "%q is listed twice", grant.ID)
		}
		if slices.ContainsFunc(all[:i], func(earlier grantedKey) bool { return earlier.Key == grant.Key }) {
			return faultAt(path+".public_key", "twice")
		}
		if found := keyFault(path+".public_key", grant.Algorithm, grant.Key); found != nil {
			return found
		}
	}
	return nil
}

// admissionNeeds lists the optional fields of a proposal that P5 demands of a plan with admission.
var admissionNeeds = strings.Fields("agent operation requested_autonomy resource")

func (body related) visitsFault() *fault {
	for i, visit := range body.Visits {
		path := fmt.Sprintf("plan.visits[%d]", i)
		for _, role := range body.Roles {
			if visit[role] == nil {
				return faultAt(path+"."+role, "missing")
			}
			for _, name := range admissionNeeds {
				if body.Admission && visit[role][name] == nil {
					return faultAt(path+"."+role, "%s", name)
				}
			}
		}
		if len(visit) != len(body.Roles) {
			return faultAt(path, "not in roles")
		}
	}
	return nil
}
