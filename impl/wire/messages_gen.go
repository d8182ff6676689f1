// Code generated from spec/messages.yaml. DO NOT EDIT.

package wire

// The kinds of signed message and log event.
const (
	KindRequest     Kind = "request"
	KindReceipt     Kind = "receipt"
	KindGrants      Kind = "grants"
	KindPlan        Kind = "plan"
	KindSeries      Kind = "series"
	KindBinding     Kind = "binding"
	KindApproval    Kind = "approval"
	KindCheckpoint  Kind = "checkpoint"
	KindSeal        Kind = "seal"
	KindGenesis     Kind = "genesis"
	KindApplication Kind = "application"
	KindTakeover    Kind = "takeover"
	KindCredit      Kind = "credit"
	KindClosure     Kind = "closure"
	KindIntent      Kind = "intent"
	KindResult      Kind = "result"
)

// Request is an agent's signed proposal for one slot.
type Request struct {
	Agent             string    `json:"agent"`
	Algorithm         Algorithm `json:"algorithm"`
	Audience          string    `json:"audience"`
	Client            string    `json:"client,omitempty"`
	Domain            string    `json:"domain"`
	Episode           string    `json:"episode"`
	EventID           string    `json:"event_id"`
	KeyEpoch          int       `json:"key_epoch"`
	KeyID             string    `json:"key_id"`
	Operation         string    `json:"operation"`
	PayloadDigest     Digest    `json:"payload_digest"`
	PolicyDigest      Digest    `json:"policy_digest"`
	RequestedAutonomy int       `json:"requested_autonomy"`
	Resource          string    `json:"resource"`
	Role              string    `json:"role"`
	Schema            string    `json:"schema"`
	Subject           string    `json:"subject"`
	Visit             int       `json:"visit"`
}

// Kind returns KindRequest.
func (*Request) Kind() Kind { return KindRequest }

// Receipt is an observer's signed assessment of one slot's proposal.
type Receipt struct {
	Algorithm       Algorithm   `json:"algorithm"`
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
	PayloadDigest   Digest      `json:"payload_digest"`
	PolicyDigest    Digest      `json:"policy_digest"`
	Role            string      `json:"role"`
	Schema          string      `json:"schema"`
	Subject         string      `json:"subject"`
	VerifierVersion string      `json:"verifier_version"`
	Visit           int         `json:"visit"`
}

// Kind returns KindReceipt.
func (*Receipt) Kind() Kind { return KindReceipt }

// Grants is the root's whole list of who may sign what. A higher version replaces it.
type Grants struct {
	Agents    []AgentGrant    `json:"agents"`
	Approvers []ApproverGrant `json:"approvers,omitempty"`
	Audience  string          `json:"audience"`
	Observers []ObserverGrant `json:"observers"`
	Schema    string          `json:"schema"`
	Version   int64           `json:"version"`
}

// Kind returns KindGrants.
func (*Grants) Kind() Kind { return KindGrants }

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
	PolicyDigest    Digest                `json:"policy_digest"`
	Roles           []string              `json:"roles"`
	Schema          string                `json:"schema"`
	Shadow          *bool                 `json:"shadow,omitempty"`
	Subject         string                `json:"subject"`
	VerifierVersion string                `json:"verifier_version"`
	Visits          []map[string]Proposal `json:"visits"`
}

// Kind returns KindPlan.
func (*Plan) Kind() Kind { return KindPlan }

// Series is a standing plan, which covers an unbounded run of episodes whose proposals are bound as they arise.
type Series struct {
	Audience         string     `json:"audience"`
	Controller       Controller `json:"controller"`
	DecisionClass    string     `json:"decision_class"`
	Domain           string     `json:"domain"`
	EpisodeVisits    int        `json:"episode_visits"`
	EvidenceType     string     `json:"evidence_type"`
	IngressAlgorithm Algorithm  `json:"ingress_algorithm"`
	IngressKey       string     `json:"ingress_key"`
	PayloadBinding   string     `json:"payload_binding"`
	PolicyDigest     Digest     `json:"policy_digest"`
	Roles            []string   `json:"roles"`
	Schema           string     `json:"schema"`
	Series           string     `json:"series"`
	Shadow           *bool      `json:"shadow,omitempty"`
	Subject          string     `json:"subject"`
	VerifierVersion  string     `json:"verifier_version"`
	Version          int64      `json:"version"`
}

// Kind returns KindSeries.
func (*Series) Kind() Kind { return KindSeries }

// Binding is the ingress's signed statement of which proposal fills one slot of a series.
type Binding struct {
	Agent             string `json:"agent"`
	Audience          string `json:"audience"`
	Number            int64  `json:"number"`
	Operation         string `json:"operation"`
	PayloadDigest     Digest `json:"payload_digest"`
	RequestedAutonomy int    `json:"requested_autonomy"`
	Resource          string `json:"resource"`
	Role              string `json:"role"`
	Schema            string `json:"schema"`
	Series            string `json:"series"`
	Visit             int    `json:"visit"`
}

// Kind returns KindBinding.
func (*Binding) Kind() Kind { return KindBinding }

// Approval is an approver's signed verdict on a command that the gate withheld.
type Approval struct {
	Algorithm     Algorithm `json:"algorithm"`
	Approver      string    `json:"approver"`
	Audience      string    `json:"audience"`
	Episode       string    `json:"episode"`
	KeyEpoch      int       `json:"key_epoch"`
	KeyID         string    `json:"key_id"`
	PayloadDigest Digest    `json:"payload_digest"`
	Role          string    `json:"role"`
	Schema        string    `json:"schema"`
	Subject       string    `json:"subject"`
	Verdict       Verdict   `json:"verdict"`
	Visit         int       `json:"visit"`
}

// Kind returns KindApproval.
func (*Approval) Kind() Kind { return KindApproval }

// Checkpoint is the consumer's signed statement of its log's length and head.
type Checkpoint struct {
	Audience   string `json:"audience"`
	Head       Digest `json:"head"`
	RootDigest Digest `json:"root_digest"`
	Schema     string `json:"schema"`
	Sequence   int64  `json:"sequence"`
}

// Kind returns KindCheckpoint.
func (*Checkpoint) Kind() Kind { return KindCheckpoint }

// Seal is the consumer's signed statement of the state that it verified up to a record.
type Seal struct {
	Head     Digest `json:"head"`
	Schema   string `json:"schema"`
	Sequence int64  `json:"sequence"`
	Size     int64  `json:"size"`
	Snapshot Digest `json:"snapshot"`
}

// Kind returns KindSeal.
func (*Seal) Kind() Kind { return KindSeal }

// Genesis is record 0 of a log, and names its format, store and root.
type Genesis struct {
	Audience   string `json:"audience"`
	Format     int64  `json:"format"`
	RootDigest Digest `json:"root_digest"`
}

// Kind returns KindGenesis.
func (*Genesis) Kind() Kind { return KindGenesis }

// Application records that a complete visit was applied, with one transition a role.
type Application struct {
	Episode     string       `json:"episode"`
	Transitions []Transition `json:"transitions"`
	Visit       int          `json:"visit"`
}

// Kind returns KindApplication.
func (*Application) Kind() Kind { return KindApplication }

// Takeover records that an episode of a series opened, and the ledger it starts from.
type Takeover struct {
	Episode string              `json:"episode"`
	Ledger  map[string]Evidence `json:"ledger"`
	Version int64               `json:"version"`
}

// Kind returns KindTakeover.
func (*Takeover) Kind() Kind { return KindTakeover }

// Credit records that an approval earned a role evidence, and the role's evidence after it.
type Credit struct {
	Episode  string   `json:"episode"`
	Evidence Evidence `json:"evidence"`
	Role     string   `json:"role"`
}

// Kind returns KindCredit.
func (*Credit) Kind() Kind { return KindCredit }

// Closure records that an episode was sealed.
type Closure struct {
	Episode string `json:"episode"`
}

// Kind returns KindClosure.
func (*Closure) Kind() Kind { return KindClosure }

// Intent records that a slot was handed to a sink. It is committed before the effect.
type Intent struct {
	Enforced      bool   `json:"enforced"`
	Episode       string `json:"episode"`
	Role          string `json:"role"`
	Sink          string `json:"sink"`
	Transactional bool   `json:"transactional"`
	Visit         int    `json:"visit"`
}

// Kind returns KindIntent.
func (*Intent) Kind() Kind { return KindIntent }

// Result records how a dispatch ended, as its sink reported or an operator resolved it.
type Result struct {
	Ending   Ending `json:"ending"`
	Episode  string `json:"episode"`
	Resolved bool   `json:"resolved"`
	Role     string `json:"role"`
	Visit    int    `json:"visit"`
}

// Kind returns KindResult.
func (*Result) Kind() Kind { return KindResult }

// Observation is what an observer reports of a proposal.
type Observation struct {
	Compliant          bool `json:"compliant"`
	PropertyVeto       bool `json:"property_veto"`
	RequestedAutonomy  int  `json:"requested_autonomy"`
	RiskBelowThreshold bool `json:"risk_below_threshold"`
}

// AgentGrant ties a key to an agent and bounds what it may request.
type AgentGrant struct {
	Agent       string    `json:"agent"`
	Algorithm   Algorithm `json:"algorithm"`
	Audiences   []string  `json:"audiences"`
	Enabled     bool      `json:"enabled"`
	KeyEpoch    int       `json:"key_epoch"`
	KeyID       string    `json:"key_id"`
	MaxAutonomy int       `json:"max_autonomy"`
	Operations  []string  `json:"operations"`
	PublicKey   string    `json:"public_key"`
	Resources   []string  `json:"resources"`
	Roles       []string  `json:"roles"`
	Subjects    []string  `json:"subjects"`
}

// ObserverGrant ties a key to an issuer and bounds what it may assess.
type ObserverGrant struct {
	Algorithm     Algorithm `json:"algorithm"`
	Audiences     []string  `json:"audiences"`
	Enabled       bool      `json:"enabled"`
	EvidenceTypes []string  `json:"evidence_types"`
	Issuer        string    `json:"issuer"`
	KeyEpoch      int       `json:"key_epoch"`
	KeyID         string    `json:"key_id"`
	PublicKey     string    `json:"public_key"`
	Roles         []string  `json:"roles"`
	Subjects      []string  `json:"subjects"`
}

// ApproverGrant ties a key to an approver and bounds what it may approve.
type ApproverGrant struct {
	Algorithm Algorithm `json:"algorithm"`
	Approver  string    `json:"approver"`
	Audiences []string  `json:"audiences"`
	Enabled   bool      `json:"enabled"`
	KeyEpoch  int       `json:"key_epoch"`
	KeyID     string    `json:"key_id"`
	PublicKey string    `json:"public_key"`
	Roles     []string  `json:"roles"`
	Subjects  []string  `json:"subjects"`
}

// Controller selects the update rule and thresholds. What is left out takes the paper's value.
type Controller struct {
	Beta        []string `json:"beta,omitempty"`
	Earn        string   `json:"earn,omitempty"`
	Nu          []string `json:"nu,omitempty"`
	PriorWeight string   `json:"prior_weight,omitempty"`
	Rule        string   `json:"rule"`
	Window      *int     `json:"window,omitempty"`
}

// Proposal is what a plan expects in one slot. Without admission it needs only the digest.
type Proposal struct {
	Agent             string `json:"agent,omitempty"`
	Operation         string `json:"operation,omitempty"`
	PayloadDigest     Digest `json:"payload_digest"`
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
