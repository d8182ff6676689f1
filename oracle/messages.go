package oracle

import "slices"

// The bodies have the fields and JSON names of spec/messages.yaml. A public key or a digest is any ASCII text that is not
// empty, and is only ever compared with another.

// Envelope stands for everything about a submission that is not in its parsed body.
type Envelope struct {
	// TooLarge says that the envelope or the payload is over its limit (W2).
	TooLarge bool
	// Malformed says that something is wrong which the body cannot show: bytes that are not canonical, an unknown,
	// missing or empty optional field, bad hex, or a public key of the wrong length.
	Malformed bool
	// SignedBy is the public key that signed these very bytes under the right prefix, or "" if none did.
	SignedBy string
	// PayloadDigest is the digest of the payload that came with a request or receipt.
	PayloadDigest string
}

// Grants is the root's whole list of who may sign what.
type Grants struct {
	Agents    []AgentGrant    `json:"agents"`
	Audience  string          `json:"audience"`
	Observers []ObserverGrant `json:"observers"`
	Schema    string          `json:"schema"`
	Version   int64           `json:"version"`
}

// AgentGrant ties a key to an agent and bounds what it may request.
type AgentGrant struct {
	Agent       string   `json:"agent"`
	Algorithm   string   `json:"algorithm"`
	Audiences   []string `json:"audiences"`
	Enabled     bool     `json:"enabled"`
	KeyEpoch    int      `json:"key_epoch"`
	KeyID       string   `json:"key_id"`
	MaxAutonomy int      `json:"max_autonomy"`
	Operations  []string `json:"operations"`
	PublicKey   string   `json:"public_key"`
	Resources   []string `json:"resources"`
	Roles       []string `json:"roles"`
	Subjects    []string `json:"subjects"`
}

// ObserverGrant ties a key to an issuer and bounds what it may assess.
type ObserverGrant struct {
	Algorithm     string   `json:"algorithm"`
	Audiences     []string `json:"audiences"`
	Enabled       bool     `json:"enabled"`
	EvidenceTypes []string `json:"evidence_types"`
	Issuer        string   `json:"issuer"`
	KeyEpoch      int      `json:"key_epoch"`
	KeyID         string   `json:"key_id"`
	PublicKey     string   `json:"public_key"`
	Roles         []string `json:"roles"`
	Subjects      []string `json:"subjects"`
}

// Plan is the root's description of one episode. A nil Shadow is one that was left out.
type Plan struct {
	Admission       bool                  `json:"admission"`
	Audience        string                `json:"audience"`
	Controller      Controller            `json:"controller"`
	DecisionClass   string                `json:"decision_class"`
	Domain          string                `json:"domain"`
	Episode         string                `json:"episode"`
	EvidenceType    string                `json:"evidence_type"`
	PayloadBinding  string                `json:"payload_binding"`
	PolicyDigest    string                `json:"policy_digest"`
	Roles           []string              `json:"roles"`
	Schema          string                `json:"schema"`
	Shadow          *bool                 `json:"shadow,omitempty"`
	Subject         string                `json:"subject"`
	VerifierVersion string                `json:"verifier_version"`
	Visits          []map[string]Proposal `json:"visits"`
}

// Proposal is what a plan expects in one slot. A zero field is one that was left out.
type Proposal struct {
	Agent             string `json:"agent,omitempty"`
	Operation         string `json:"operation,omitempty"`
	PayloadDigest     string `json:"payload_digest"`
	RequestedAutonomy *int   `json:"requested_autonomy,omitempty"`
	Resource          string `json:"resource,omitempty"`
}

// Series is a standing plan. A nil Shadow is one that was left out.
type Series struct {
	Audience         string     `json:"audience"`
	Controller       Controller `json:"controller"`
	DecisionClass    string     `json:"decision_class"`
	Domain           string     `json:"domain"`
	EpisodeVisits    int        `json:"episode_visits"`
	EvidenceType     string     `json:"evidence_type"`
	IngressAlgorithm string     `json:"ingress_algorithm"`
	IngressKey       string     `json:"ingress_key"`
	PayloadBinding   string     `json:"payload_binding"`
	PolicyDigest     string     `json:"policy_digest"`
	Roles            []string   `json:"roles"`
	Schema           string     `json:"schema"`
	Series           string     `json:"series"`
	Shadow           *bool      `json:"shadow,omitempty"`
	Subject          string     `json:"subject"`
	VerifierVersion  string     `json:"verifier_version"`
	Version          int64      `json:"version"`
}

// Binding is the ingress's statement of which proposal fills one slot of a series.
type Binding struct {
	Agent             string `json:"agent"`
	Audience          string `json:"audience"`
	Number            int64  `json:"number"`
	Operation         string `json:"operation"`
	PayloadDigest     string `json:"payload_digest"`
	RequestedAutonomy int    `json:"requested_autonomy"`
	Resource          string `json:"resource"`
	Role              string `json:"role"`
	Schema            string `json:"schema"`
	Series            string `json:"series"`
	Visit             int    `json:"visit"`
}

// Request is an agent's proposal for one slot.
type Request struct {
	Agent             string `json:"agent"`
	Algorithm         string `json:"algorithm"`
	Audience          string `json:"audience"`
	Domain            string `json:"domain"`
	Episode           string `json:"episode"`
	EventID           string `json:"event_id"`
	KeyEpoch          int    `json:"key_epoch"`
	KeyID             string `json:"key_id"`
	Operation         string `json:"operation"`
	PayloadDigest     string `json:"payload_digest"`
	PolicyDigest      string `json:"policy_digest"`
	RequestedAutonomy int    `json:"requested_autonomy"`
	Resource          string `json:"resource"`
	Role              string `json:"role"`
	Schema            string `json:"schema"`
	Subject           string `json:"subject"`
	Visit             int    `json:"visit"`
}

// Receipt is an observer's assessment of one slot's proposal.
type Receipt struct {
	Algorithm       string      `json:"algorithm"`
	Audience        string      `json:"audience"`
	DecisionClass   string      `json:"decision_class"`
	Domain          string      `json:"domain"`
	Episode         string      `json:"episode"`
	EventID         string      `json:"event_id"`
	EvidenceType    string      `json:"evidence_type"`
	Issuer          string      `json:"issuer"`
	KeyEpoch        int         `json:"key_epoch"`
	KeyID           string      `json:"key_id"`
	Observation     Observation `json:"observation"`
	PayloadBinding  string      `json:"payload_binding"`
	PayloadDigest   string      `json:"payload_digest"`
	PolicyDigest    string      `json:"policy_digest"`
	Role            string      `json:"role"`
	Schema          string      `json:"schema"`
	Subject         string      `json:"subject"`
	VerifierVersion string      `json:"verifier_version"`
	Visit           int         `json:"visit"`
}

// The consumer keeps private copies, so that a caller may go on changing what it submitted. In a copy, a required
// list is never nil, so that equal bodies are deeply equal.

func (g Grants) private() Grants {
	g.Agents, g.Observers = copyList(g.Agents), copyList(g.Observers)
	for i := range g.Agents {
		a := &g.Agents[i]
		a.Audiences, a.Roles, a.Subjects = copyList(a.Audiences), copyList(a.Roles), copyList(a.Subjects)
		a.Operations, a.Resources = copyList(a.Operations), copyList(a.Resources)
	}
	for i := range g.Observers {
		o := &g.Observers[i]
		o.Audiences, o.Roles, o.Subjects = copyList(o.Audiences), copyList(o.Roles), copyList(o.Subjects)
		o.EvidenceTypes = copyList(o.EvidenceTypes)
	}
	return g
}

func (p Plan) private() Plan {
	p.Controller, p.Roles, p.Shadow = p.Controller.private(), copyList(p.Roles), copyOptional(p.Shadow)
	p.Visits = copyList(p.Visits)
	for i, visit := range p.Visits {
		p.Visits[i] = map[string]Proposal{}
		for role, proposal := range visit {
			proposal.RequestedAutonomy = copyOptional(proposal.RequestedAutonomy)
			p.Visits[i][role] = proposal
		}
	}
	return p
}

func (s Series) private() Series {
	s.Controller, s.Roles, s.Shadow = s.Controller.private(), copyList(s.Roles), copyOptional(s.Shadow)
	return s
}

func (c Controller) private() Controller {
	c.Beta, c.Nu = slices.Clone(c.Beta), slices.Clone(c.Nu)
	return c
}

func copyList[T AgentGrant | ObserverGrant | string | map[string]Proposal](list []T) []T {
	return append([]T{}, list...)
}

func copyOptional[T bool | int](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
