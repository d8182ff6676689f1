// Code generated from spec/messages.yaml. DO NOT EDIT.

package oracle

// Request is an agent's signed proposal for one slot.
type Request struct {
	Agent             string `json:"agent"`
	Algorithm         string `json:"algorithm"`
	Audience          string `json:"audience"`
	Client            string `json:"client,omitempty"`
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

// Receipt is an observer's signed assessment of one slot's proposal.
type Receipt struct {
	Algorithm       string      `json:"algorithm"`
	Audience        string      `json:"audience"`
	DecisionClass   string      `json:"decision_class"`
	Domain          string      `json:"domain"`
	Episode         string      `json:"episode"`
	EventID         string      `json:"event_id"`
	EvidenceType    string      `json:"evidence_type"`
	Findings        string      `json:"findings,omitempty"`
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

// Grants is the root's whole list of who may sign what. A higher version replaces it.
type Grants struct {
	Agents    []AgentGrant    `json:"agents"`
	Approvers []ApproverGrant `json:"approvers,omitempty"`
	Audience  string          `json:"audience"`
	Observers []ObserverGrant `json:"observers"`
	Schema    string          `json:"schema"`
	Version   int64           `json:"version"`
}

// Plan is the root's description of one episode and of every proposal in it.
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

// Series is a standing plan, which covers an unbounded run of episodes whose proposals are bound as they arise.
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

// Binding is the ingress's signed statement of which proposal fills one slot of a series.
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

// Approval is an approver's signed verdict on a command that the gate withheld.
type Approval struct {
	Algorithm     string `json:"algorithm"`
	Approver      string `json:"approver"`
	Audience      string `json:"audience"`
	Episode       string `json:"episode"`
	KeyEpoch      int    `json:"key_epoch"`
	KeyID         string `json:"key_id"`
	PayloadDigest string `json:"payload_digest"`
	Role          string `json:"role"`
	Schema        string `json:"schema"`
	Subject       string `json:"subject"`
	Verdict       string `json:"verdict"`
	Visit         int    `json:"visit"`
}

// Seal is the consumer's signed statement of the state that it verified up to a record.
type Seal struct {
	Head     string `json:"head"`
	Schema   string `json:"schema"`
	Sequence int64  `json:"sequence"`
	Size     int64  `json:"size"`
	Snapshot string `json:"snapshot"`
}

// applicationEvent records that a complete visit was applied, with one transition a role.
type applicationEvent struct {
	Episode     string       `json:"episode"`
	Transitions []Transition `json:"transitions"`
	Visit       int          `json:"visit"`
}

// takeoverEvent records that an episode of a series opened, and the ledger it starts from.
type takeoverEvent struct {
	Episode string              `json:"episode"`
	Ledger  map[string]Evidence `json:"ledger"`
	Version int64               `json:"version"`
}

// creditEvent records that an approval earned a role evidence, and the role's evidence after it.
type creditEvent struct {
	Episode  string   `json:"episode"`
	Evidence Evidence `json:"evidence"`
	Role     string   `json:"role"`
}

// closureEvent records that an episode was sealed.
type closureEvent struct {
	Episode string `json:"episode"`
}

// intentEvent records that a slot was handed to a sink. It is committed before the effect.
type intentEvent struct {
	Enforced      bool   `json:"enforced"`
	Episode       string `json:"episode"`
	Role          string `json:"role"`
	Sink          string `json:"sink"`
	Transactional bool   `json:"transactional"`
	Visit         int    `json:"visit"`
}

// resultEvent records how a dispatch ended, as its sink reported or an operator resolved it.
type resultEvent struct {
	Ending   string `json:"ending"`
	Episode  string `json:"episode"`
	Resolved bool   `json:"resolved"`
	Role     string `json:"role"`
	Visit    int    `json:"visit"`
}

// Observation is what an observer reports of a proposal.
type Observation struct {
	Compliant          bool `json:"compliant"`
	PropertyVeto       bool `json:"property_veto"`
	RequestedAutonomy  int  `json:"requested_autonomy"`
	RiskBelowThreshold bool `json:"risk_below_threshold"`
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

// ApproverGrant ties a key to an approver and bounds what it may approve.
type ApproverGrant struct {
	Algorithm string   `json:"algorithm"`
	Approver  string   `json:"approver"`
	Audiences []string `json:"audiences"`
	Enabled   bool     `json:"enabled"`
	KeyEpoch  int      `json:"key_epoch"`
	KeyID     string   `json:"key_id"`
	PublicKey string   `json:"public_key"`
	Roles     []string `json:"roles"`
	Subjects  []string `json:"subjects"`
}

// Controller selects the update rule and thresholds. What is left out takes the paper's value.
type Controller struct {
	Beta        []string `json:"beta,omitempty"`
	Earn        string   `json:"earn,omitempty"`
	Nu          []string `json:"nu,omitempty"`
	PriorWeight string   `json:"prior_weight,omitempty"`
	Rule        string   `json:"rule"`
	Window      int      `json:"window,omitempty"`
}

// Proposal is what a plan expects in one slot. Without admission it needs only the digest.
type Proposal struct {
	Agent             string `json:"agent,omitempty"`
	Operation         string `json:"operation,omitempty"`
	PayloadDigest     string `json:"payload_digest"`
	RequestedAutonomy *int   `json:"requested_autonomy,omitempty"`
	Resource          string `json:"resource,omitempty"`
}

// Evidence is one role's positive and negative evidence, as reduced fractions.
type Evidence struct {
	R string `json:"r"`
	S string `json:"s"`
}

// Transition is the gate's decision for one slot, with the evidence before and after its visit.
type Transition struct {
	Belief      string `json:"belief"`
	Ceiling     int    `json:"ceiling"`
	Decision    string `json:"decision"`
	Disbelief   string `json:"disbelief"`
	Episode     string `json:"episode"`
	R           string `json:"r"`
	RAfter      string `json:"r_after"`
	Reason      string `json:"reason"`
	Role        string `json:"role"`
	S           string `json:"s"`
	SAfter      string `json:"s_after"`
	Uncertainty string `json:"uncertainty"`
	Visit       int    `json:"visit"`
}
