// Code generated from spec/messages.yaml. DO NOT EDIT.

package wire

var kinds = map[Kind]kindFormat{
	KindRequest:     {prefix: "TAC-Request-v1", limit: 20000, empty: func() Body { return new(Request) }},
	KindReceipt:     {prefix: "TAC-Evidence-v1", limit: 20000, empty: func() Body { return new(Receipt) }},
	KindGrants:      {prefix: "TAC-Grants-v1", limit: 16777216, empty: func() Body { return new(Grants) }},
	KindPlan:        {prefix: "TAC-Plan-v1", limit: 16777216, empty: func() Body { return new(Plan) }},
	KindSeries:      {prefix: "TAC-Series-v1", limit: 20000, empty: func() Body { return new(Series) }},
	KindBinding:     {prefix: "TAC-Binding-v1", limit: 20000, empty: func() Body { return new(Binding) }},
	KindApproval:    {prefix: "TAC-Approval-v1", limit: 20000, empty: func() Body { return new(Approval) }},
	KindCheckpoint:  {prefix: "TAC-Checkpoint-v1", limit: 20000, empty: func() Body { return new(Checkpoint) }},
	KindSeal:        {prefix: "TAC-Seal-v1", limit: 20000, empty: func() Body { return new(Seal) }},
	KindGenesis:     {prefix: "", limit: 0, empty: func() Body { return new(Genesis) }},
	KindApplication: {prefix: "", limit: 0, empty: func() Body { return new(Application) }},
	KindTakeover:    {prefix: "", limit: 0, empty: func() Body { return new(Takeover) }},
	KindCredit:      {prefix: "", limit: 0, empty: func() Body { return new(Credit) }},
	KindClosure:     {prefix: "", limit: 0, empty: func() Body { return new(Closure) }},
	KindIntent:      {prefix: "", limit: 0, empty: func() Body { return new(Intent) }},
	KindResult:      {prefix: "", limit: 0, empty: func() Body { return new(Result) }},
}

var (
	scalarAlgorithm  = &scalar{enum: []string{"ML-DSA-44", "ML-DSA-65", "ML-DSA-87", "Ed25519"}}
	scalarAutonomy   = &scalar{min: 0, max: 3, hex: false, without: ""}
	scalarCounter    = &scalar{min: 0, max: 9007199254740991, hex: false, without: ""}
	scalarDecision   = &scalar{enum: []string{"execute", "block", "defer"}}
	scalarDigest     = &scalar{min: 96, max: 96, hex: true, without: ""}
	scalarEarning    = &scalar{enum: []string{"compliant", "approved"}}
	scalarEnding     = &scalar{enum: []string{"done", "failed"}}
	scalarEpisode    = &scalar{min: 0, max: 200, hex: false, without: ""}
	scalarFindings   = &scalar{min: 0, max: 2000, hex: false, without: ""}
	scalarFraction   = &scalar{min: 0, max: 256, hex: false, without: ""}
	scalarGateReason = &scalar{enum: []string{"ok", "above_ceiling", "norm_violation", "property_veto", "residual_risk"}}
	scalarHashName   = &scalar{enum: []string{"sha384"}}
	scalarIndex      = &scalar{min: 0, max: 63, hex: false, without: ""}
	scalarPublicKey  = &scalar{min: 64, max: 5184, hex: true, without: ""}
	scalarRole       = &scalar{min: 0, max: 32, hex: false, without: ":"}
	scalarRule       = &scalar{enum: []string{"tac", "static", "outcome", "team"}}
	scalarSeries     = &scalar{min: 0, max: 180, hex: false, without: ""}
	scalarText       = &scalar{min: 0, max: 256, hex: false, without: ""}
	scalarVerdict    = &scalar{enum: []string{"approve", "deny"}}
	scalarVersion    = &scalar{min: 1, max: 9007199254740991, hex: false, without: ""}
	scalarVisitCount = &scalar{min: 1, max: 64, hex: false, without: ""}
	scalarWindow     = &scalar{min: 1, max: 1000, hex: false, without: ""}
)

func (v *Request) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"agent":`...)
	b = append(appendString(b, v.Agent), ',')
	b = append(b, `"algorithm":`...)
	b = append(appendString(b, v.Algorithm), ',')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	if v.Client != "" {
		b = append(b, `"client":`...)
		b = append(appendString(b, v.Client), ',')
	}
	b = append(b, `"domain":`...)
	b = append(appendString(b, v.Domain), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"event_id":`...)
	b = append(appendString(b, v.EventID), ',')
	b = append(b, `"key_epoch":`...)
	b = append(appendInteger(b, v.KeyEpoch), ',')
	b = append(b, `"key_id":`...)
	b = append(appendString(b, v.KeyID), ',')
	b = append(b, `"operation":`...)
	b = append(appendString(b, v.Operation), ',')
	b = append(b, `"payload_digest":`...)
	b = append(appendString(b, v.PayloadDigest), ',')
	b = append(b, `"policy_digest":`...)
	b = append(appendString(b, v.PolicyDigest), ',')
	b = append(b, `"requested_autonomy":`...)
	b = append(appendInteger(b, v.RequestedAutonomy), ',')
	b = append(b, `"resource":`...)
	b = append(appendString(b, v.Resource), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"subject":`...)
	b = append(appendString(b, v.Subject), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsRequest = []field{
	{"agent", false},
	{"algorithm", false},
	{"audience", false},
	{"client", true},
	{"domain", false},
	{"episode", false},
	{"event_id", false},
	{"key_epoch", false},
	{"key_id", false},
	{"operation", false},
	{"payload_digest", false},
	{"policy_digest", false},
	{"requested_autonomy", false},
	{"resource", false},
	{"role", false},
	{"schema", false},
	{"subject", false},
	{"visit", false},
}

func (v *Request) decode(d *decoder) {
	d.object(fieldsRequest, func(i int) {
		switch i {
		case 0:
			v.Agent = string(d.text(scalarText))
		case 1:
			v.Algorithm = Algorithm(d.text(scalarAlgorithm))
		case 2:
			v.Audience = string(d.text(scalarText))
		case 3:
			v.Client = string(d.text(scalarText))
		case 4:
			v.Domain = string(d.text(scalarText))
		case 5:
			v.Episode = string(d.text(scalarText))
		case 6:
			v.EventID = string(d.text(scalarText))
		case 7:
			v.KeyEpoch = int(d.integer(scalarIndex))
		case 8:
			v.KeyID = string(d.text(scalarText))
		case 9:
			v.Operation = string(d.text(scalarText))
		case 10:
			v.PayloadDigest = Digest(d.text(scalarDigest))
		case 11:
			v.PolicyDigest = Digest(d.text(scalarDigest))
		case 12:
			v.RequestedAutonomy = int(d.integer(scalarAutonomy))
		case 13:
			v.Resource = string(d.text(scalarText))
		case 14:
			v.Role = string(d.text(scalarText))
		case 15:
			v.Schema = string(d.text(scalarText))
		case 16:
			v.Subject = string(d.text(scalarText))
		case 17:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Request) schema() *string { return &v.Schema }

func (v Request) clone() Signable { return &v }

func (v *Receipt) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"algorithm":`...)
	b = append(appendString(b, v.Algorithm), ',')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"decision_class":`...)
	b = append(appendString(b, v.DecisionClass), ',')
	b = append(b, `"domain":`...)
	b = append(appendString(b, v.Domain), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"event_id":`...)
	b = append(appendString(b, v.EventID), ',')
	b = append(b, `"evidence_type":`...)
	b = append(appendString(b, v.EvidenceType), ',')
	if v.Findings != "" {
		b = append(b, `"findings":`...)
		b = append(appendString(b, v.Findings), ',')
	}
	b = append(b, `"issuer":`...)
	b = append(appendString(b, v.Issuer), ',')
	b = append(b, `"key_epoch":`...)
	b = append(appendInteger(b, v.KeyEpoch), ',')
	b = append(b, `"key_id":`...)
	b = append(appendString(b, v.KeyID), ',')
	b = append(b, `"observation":`...)
	b = append(v.Observation.encode(b), ',')
	b = append(b, `"payload_binding":`...)
	b = append(appendString(b, v.PayloadBinding), ',')
	b = append(b, `"payload_digest":`...)
	b = append(appendString(b, v.PayloadDigest), ',')
	b = append(b, `"policy_digest":`...)
	b = append(appendString(b, v.PolicyDigest), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"subject":`...)
	b = append(appendString(b, v.Subject), ',')
	b = append(b, `"verifier_version":`...)
	b = append(appendString(b, v.VerifierVersion), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsReceipt = []field{
	{"algorithm", false},
	{"audience", false},
	{"decision_class", false},
	{"domain", false},
	{"episode", false},
	{"event_id", false},
	{"evidence_type", false},
	{"findings", true},
	{"issuer", false},
	{"key_epoch", false},
	{"key_id", false},
	{"observation", false},
	{"payload_binding", false},
	{"payload_digest", false},
	{"policy_digest", false},
	{"role", false},
	{"schema", false},
	{"subject", false},
	{"verifier_version", false},
	{"visit", false},
}

func (v *Receipt) decode(d *decoder) {
	d.object(fieldsReceipt, func(i int) {
		switch i {
		case 0:
			v.Algorithm = Algorithm(d.text(scalarAlgorithm))
		case 1:
			v.Audience = string(d.text(scalarText))
		case 2:
			v.DecisionClass = string(d.text(scalarText))
		case 3:
			v.Domain = string(d.text(scalarText))
		case 4:
			v.Episode = string(d.text(scalarText))
		case 5:
			v.EventID = string(d.text(scalarText))
		case 6:
			v.EvidenceType = string(d.text(scalarText))
		case 7:
			v.Findings = string(d.text(scalarFindings))
		case 8:
			v.Issuer = string(d.text(scalarText))
		case 9:
			v.KeyEpoch = int(d.integer(scalarIndex))
		case 10:
			v.KeyID = string(d.text(scalarText))
		case 11:
			v.Observation.decode(d)
		case 12:
			v.PayloadBinding = string(d.text(scalarHashName))
		case 13:
			v.PayloadDigest = Digest(d.text(scalarDigest))
		case 14:
			v.PolicyDigest = Digest(d.text(scalarDigest))
		case 15:
			v.Role = string(d.text(scalarText))
		case 16:
			v.Schema = string(d.text(scalarText))
		case 17:
			v.Subject = string(d.text(scalarText))
		case 18:
			v.VerifierVersion = string(d.text(scalarText))
		case 19:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Receipt) schema() *string { return &v.Schema }

func (v Receipt) clone() Signable { return &v }

func (v *Grants) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"agents":`...)
	b = append(appendList(b, v.Agents, func(b []byte, e AgentGrant) []byte { return e.encode(b) }), ',')
	if v.Approvers != nil {
		b = append(b, `"approvers":`...)
		b = append(appendList(b, v.Approvers, func(b []byte, e ApproverGrant) []byte { return e.encode(b) }), ',')
	}
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"observers":`...)
	b = append(appendList(b, v.Observers, func(b []byte, e ObserverGrant) []byte { return e.encode(b) }), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"version":`...)
	b = append(appendInteger(b, v.Version), ',')
	return closeWith(b, '}')
}

var fieldsGrants = []field{
	{"agents", false},
	{"approvers", true},
	{"audience", false},
	{"observers", false},
	{"schema", false},
	{"version", false},
}

func (v *Grants) decode(d *decoder) {
	d.object(fieldsGrants, func(i int) {
		switch i {
		case 0:
			v.Agents = decodeList(d, 0, 0, func() (e AgentGrant) {
				e.decode(d)
				return e
			})
		case 1:
			v.Approvers = decodeList(d, 1, 0, func() (e ApproverGrant) {
				e.decode(d)
				return e
			})
		case 2:
			v.Audience = string(d.text(scalarText))
		case 3:
			v.Observers = decodeList(d, 0, 0, func() (e ObserverGrant) {
				e.decode(d)
				return e
			})
		case 4:
			v.Schema = string(d.text(scalarText))
		case 5:
			v.Version = int64(d.integer(scalarVersion))
		}
	})
}

func (v *Grants) schema() *string { return &v.Schema }

func (v Grants) clone() Signable { return &v }

func (v *Plan) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"admission":`...)
	b = append(appendBool(b, v.Admission), ',')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"controller":`...)
	b = append(v.Controller.encode(b), ',')
	b = append(b, `"decision_class":`...)
	b = append(appendString(b, v.DecisionClass), ',')
	b = append(b, `"domain":`...)
	b = append(appendString(b, v.Domain), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"evidence_type":`...)
	b = append(appendString(b, v.EvidenceType), ',')
	b = append(b, `"payload_binding":`...)
	b = append(appendString(b, v.PayloadBinding), ',')
	b = append(b, `"policy_digest":`...)
	b = append(appendString(b, v.PolicyDigest), ',')
	b = append(b, `"roles":`...)
	b = append(appendList(b, v.Roles, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	if v.Shadow != nil {
		b = append(b, `"shadow":`...)
		b = append(appendBool(b, (*v.Shadow)), ',')
	}
	b = append(b, `"subject":`...)
	b = append(appendString(b, v.Subject), ',')
	b = append(b, `"verifier_version":`...)
	b = append(appendString(b, v.VerifierVersion), ',')
	b = append(b, `"visits":`...)
	b = append(appendList(b, v.Visits, func(b []byte, e map[string]Proposal) []byte {
		return appendMap(b, e, func(b []byte, e Proposal) []byte { return e.encode(b) })
	}), ',')
	return closeWith(b, '}')
}

var fieldsPlan = []field{
	{"admission", false},
	{"audience", false},
	{"controller", false},
	{"decision_class", false},
	{"domain", false},
	{"episode", false},
	{"evidence_type", false},
	{"payload_binding", false},
	{"policy_digest", false},
	{"roles", false},
	{"schema", false},
	{"shadow", true},
	{"subject", false},
	{"verifier_version", false},
	{"visits", false},
}

func (v *Plan) decode(d *decoder) {
	d.object(fieldsPlan, func(i int) {
		switch i {
		case 0:
			v.Admission = d.boolean()
		case 1:
			v.Audience = string(d.text(scalarText))
		case 2:
			v.Controller.decode(d)
		case 3:
			v.DecisionClass = string(d.text(scalarText))
		case 4:
			v.Domain = string(d.text(scalarText))
		case 5:
			v.Episode = string(d.text(scalarEpisode))
		case 6:
			v.EvidenceType = string(d.text(scalarText))
		case 7:
			v.PayloadBinding = string(d.text(scalarHashName))
		case 8:
			v.PolicyDigest = Digest(d.text(scalarDigest))
		case 9:
			v.Roles = decodeList(d, 1, 8, func() (e string) {
				e = string(d.text(scalarRole))
				return e
			})
		case 10:
			v.Schema = string(d.text(scalarText))
		case 11:
			v.Shadow = new(bool)
			(*v.Shadow) = d.boolean()
		case 12:
			v.Subject = string(d.text(scalarText))
		case 13:
			v.VerifierVersion = string(d.text(scalarText))
		case 14:
			v.Visits = decodeList(d, 1, 64, func() (e map[string]Proposal) {
				e = decodeMap(d, func() (e Proposal) {
					e.decode(d)
					return e
				})
				return e
			})
		}
	})
}

func (v *Plan) schema() *string { return &v.Schema }

func (v Plan) clone() Signable { return &v }

func (v *Series) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"controller":`...)
	b = append(v.Controller.encode(b), ',')
	b = append(b, `"decision_class":`...)
	b = append(appendString(b, v.DecisionClass), ',')
	b = append(b, `"domain":`...)
	b = append(appendString(b, v.Domain), ',')
	b = append(b, `"episode_visits":`...)
	b = append(appendInteger(b, v.EpisodeVisits), ',')
	b = append(b, `"evidence_type":`...)
	b = append(appendString(b, v.EvidenceType), ',')
	b = append(b, `"ingress_algorithm":`...)
	b = append(appendString(b, v.IngressAlgorithm), ',')
	b = append(b, `"ingress_key":`...)
	b = append(appendString(b, v.IngressKey), ',')
	b = append(b, `"payload_binding":`...)
	b = append(appendString(b, v.PayloadBinding), ',')
	b = append(b, `"policy_digest":`...)
	b = append(appendString(b, v.PolicyDigest), ',')
	b = append(b, `"roles":`...)
	b = append(appendList(b, v.Roles, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"series":`...)
	b = append(appendString(b, v.Series), ',')
	if v.Shadow != nil {
		b = append(b, `"shadow":`...)
		b = append(appendBool(b, (*v.Shadow)), ',')
	}
	b = append(b, `"subject":`...)
	b = append(appendString(b, v.Subject), ',')
	b = append(b, `"verifier_version":`...)
	b = append(appendString(b, v.VerifierVersion), ',')
	b = append(b, `"version":`...)
	b = append(appendInteger(b, v.Version), ',')
	return closeWith(b, '}')
}

var fieldsSeries = []field{
	{"audience", false},
	{"controller", false},
	{"decision_class", false},
	{"domain", false},
	{"episode_visits", false},
	{"evidence_type", false},
	{"ingress_algorithm", false},
	{"ingress_key", false},
	{"payload_binding", false},
	{"policy_digest", false},
	{"roles", false},
	{"schema", false},
	{"series", false},
	{"shadow", true},
	{"subject", false},
	{"verifier_version", false},
	{"version", false},
}

func (v *Series) decode(d *decoder) {
	d.object(fieldsSeries, func(i int) {
		switch i {
		case 0:
			v.Audience = string(d.text(scalarText))
		case 1:
			v.Controller.decode(d)
		case 2:
			v.DecisionClass = string(d.text(scalarText))
		case 3:
			v.Domain = string(d.text(scalarText))
		case 4:
			v.EpisodeVisits = int(d.integer(scalarVisitCount))
		case 5:
			v.EvidenceType = string(d.text(scalarText))
		case 6:
			v.IngressAlgorithm = Algorithm(d.text(scalarAlgorithm))
		case 7:
			v.IngressKey = string(d.text(scalarPublicKey))
		case 8:
			v.PayloadBinding = string(d.text(scalarHashName))
		case 9:
			v.PolicyDigest = Digest(d.text(scalarDigest))
		case 10:
			v.Roles = decodeList(d, 1, 8, func() (e string) {
				e = string(d.text(scalarRole))
				return e
			})
		case 11:
			v.Schema = string(d.text(scalarText))
		case 12:
			v.Series = string(d.text(scalarSeries))
		case 13:
			v.Shadow = new(bool)
			(*v.Shadow) = d.boolean()
		case 14:
			v.Subject = string(d.text(scalarText))
		case 15:
			v.VerifierVersion = string(d.text(scalarText))
		case 16:
			v.Version = int64(d.integer(scalarVersion))
		}
	})
}

func (v *Series) schema() *string { return &v.Schema }

func (v Series) clone() Signable { return &v }

func (v *Binding) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"agent":`...)
	b = append(appendString(b, v.Agent), ',')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"number":`...)
	b = append(appendInteger(b, v.Number), ',')
	b = append(b, `"operation":`...)
	b = append(appendString(b, v.Operation), ',')
	b = append(b, `"payload_digest":`...)
	b = append(appendString(b, v.PayloadDigest), ',')
	b = append(b, `"requested_autonomy":`...)
	b = append(appendInteger(b, v.RequestedAutonomy), ',')
	b = append(b, `"resource":`...)
	b = append(appendString(b, v.Resource), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"series":`...)
	b = append(appendString(b, v.Series), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsBinding = []field{
	{"agent", false},
	{"audience", false},
	{"number", false},
	{"operation", false},
	{"payload_digest", false},
	{"requested_autonomy", false},
	{"resource", false},
	{"role", false},
	{"schema", false},
	{"series", false},
	{"visit", false},
}

func (v *Binding) decode(d *decoder) {
	d.object(fieldsBinding, func(i int) {
		switch i {
		case 0:
			v.Agent = string(d.text(scalarText))
		case 1:
			v.Audience = string(d.text(scalarText))
		case 2:
			v.Number = int64(d.integer(scalarCounter))
		case 3:
			v.Operation = string(d.text(scalarText))
		case 4:
			v.PayloadDigest = Digest(d.text(scalarDigest))
		case 5:
			v.RequestedAutonomy = int(d.integer(scalarAutonomy))
		case 6:
			v.Resource = string(d.text(scalarText))
		case 7:
			v.Role = string(d.text(scalarText))
		case 8:
			v.Schema = string(d.text(scalarText))
		case 9:
			v.Series = string(d.text(scalarSeries))
		case 10:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Binding) schema() *string { return &v.Schema }

func (v Binding) clone() Signable { return &v }

func (v *Approval) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"algorithm":`...)
	b = append(appendString(b, v.Algorithm), ',')
	b = append(b, `"approver":`...)
	b = append(appendString(b, v.Approver), ',')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"key_epoch":`...)
	b = append(appendInteger(b, v.KeyEpoch), ',')
	b = append(b, `"key_id":`...)
	b = append(appendString(b, v.KeyID), ',')
	b = append(b, `"payload_digest":`...)
	b = append(appendString(b, v.PayloadDigest), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"subject":`...)
	b = append(appendString(b, v.Subject), ',')
	b = append(b, `"verdict":`...)
	b = append(appendString(b, v.Verdict), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsApproval = []field{
	{"algorithm", false},
	{"approver", false},
	{"audience", false},
	{"episode", false},
	{"key_epoch", false},
	{"key_id", false},
	{"payload_digest", false},
	{"role", false},
	{"schema", false},
	{"subject", false},
	{"verdict", false},
	{"visit", false},
}

func (v *Approval) decode(d *decoder) {
	d.object(fieldsApproval, func(i int) {
		switch i {
		case 0:
			v.Algorithm = Algorithm(d.text(scalarAlgorithm))
		case 1:
			v.Approver = string(d.text(scalarText))
		case 2:
			v.Audience = string(d.text(scalarText))
		case 3:
			v.Episode = string(d.text(scalarText))
		case 4:
			v.KeyEpoch = int(d.integer(scalarIndex))
		case 5:
			v.KeyID = string(d.text(scalarText))
		case 6:
			v.PayloadDigest = Digest(d.text(scalarDigest))
		case 7:
			v.Role = string(d.text(scalarText))
		case 8:
			v.Schema = string(d.text(scalarText))
		case 9:
			v.Subject = string(d.text(scalarText))
		case 10:
			v.Verdict = Verdict(d.text(scalarVerdict))
		case 11:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Approval) schema() *string { return &v.Schema }

func (v Approval) clone() Signable { return &v }

func (v *Checkpoint) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"head":`...)
	b = append(appendString(b, v.Head), ',')
	b = append(b, `"root_digest":`...)
	b = append(appendString(b, v.RootDigest), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"sequence":`...)
	b = append(appendInteger(b, v.Sequence), ',')
	return closeWith(b, '}')
}

var fieldsCheckpoint = []field{
	{"audience", false},
	{"head", false},
	{"root_digest", false},
	{"schema", false},
	{"sequence", false},
}

func (v *Checkpoint) decode(d *decoder) {
	d.object(fieldsCheckpoint, func(i int) {
		switch i {
		case 0:
			v.Audience = string(d.text(scalarText))
		case 1:
			v.Head = Digest(d.text(scalarDigest))
		case 2:
			v.RootDigest = Digest(d.text(scalarDigest))
		case 3:
			v.Schema = string(d.text(scalarText))
		case 4:
			v.Sequence = int64(d.integer(scalarCounter))
		}
	})
}

func (v *Checkpoint) schema() *string { return &v.Schema }

func (v Checkpoint) clone() Signable { return &v }

func (v *Seal) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"head":`...)
	b = append(appendString(b, v.Head), ',')
	b = append(b, `"schema":`...)
	b = append(appendString(b, v.Schema), ',')
	b = append(b, `"sequence":`...)
	b = append(appendInteger(b, v.Sequence), ',')
	b = append(b, `"size":`...)
	b = append(appendInteger(b, v.Size), ',')
	b = append(b, `"snapshot":`...)
	b = append(appendString(b, v.Snapshot), ',')
	return closeWith(b, '}')
}

var fieldsSeal = []field{
	{"head", false},
	{"schema", false},
	{"sequence", false},
	{"size", false},
	{"snapshot", false},
}

func (v *Seal) decode(d *decoder) {
	d.object(fieldsSeal, func(i int) {
		switch i {
		case 0:
			v.Head = Digest(d.text(scalarDigest))
		case 1:
			v.Schema = string(d.text(scalarText))
		case 2:
			v.Sequence = int64(d.integer(scalarVersion))
		case 3:
			v.Size = int64(d.integer(scalarVersion))
		case 4:
			v.Snapshot = Digest(d.text(scalarDigest))
		}
	})
}

func (v *Seal) schema() *string { return &v.Schema }

func (v Seal) clone() Signable { return &v }

func (v *Genesis) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"audience":`...)
	b = append(appendString(b, v.Audience), ',')
	b = append(b, `"format":`...)
	b = append(appendInteger(b, v.Format), ',')
	b = append(b, `"root_digest":`...)
	b = append(appendString(b, v.RootDigest), ',')
	return closeWith(b, '}')
}

var fieldsGenesis = []field{
	{"audience", false},
	{"format", false},
	{"root_digest", false},
}

func (v *Genesis) decode(d *decoder) {
	d.object(fieldsGenesis, func(i int) {
		switch i {
		case 0:
			v.Audience = string(d.text(scalarText))
		case 1:
			v.Format = int64(d.integer(scalarVersion))
		case 2:
			v.RootDigest = Digest(d.text(scalarDigest))
		}
	})
}

func (v *Application) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"transitions":`...)
	b = append(appendList(b, v.Transitions, func(b []byte, e Transition) []byte { return e.encode(b) }), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsApplication = []field{
	{"episode", false},
	{"transitions", false},
	{"visit", false},
}

func (v *Application) decode(d *decoder) {
	d.object(fieldsApplication, func(i int) {
		switch i {
		case 0:
			v.Episode = string(d.text(scalarText))
		case 1:
			v.Transitions = decodeList(d, 1, 8, func() (e Transition) {
				e.decode(d)
				return e
			})
		case 2:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Takeover) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"ledger":`...)
	b = append(appendMap(b, v.Ledger, func(b []byte, e Evidence) []byte { return e.encode(b) }), ',')
	b = append(b, `"version":`...)
	b = append(appendInteger(b, v.Version), ',')
	return closeWith(b, '}')
}

var fieldsTakeover = []field{
	{"episode", false},
	{"ledger", false},
	{"version", false},
}

func (v *Takeover) decode(d *decoder) {
	d.object(fieldsTakeover, func(i int) {
		switch i {
		case 0:
			v.Episode = string(d.text(scalarText))
		case 1:
			v.Ledger = decodeMap(d, func() (e Evidence) {
				e.decode(d)
				return e
			})
		case 2:
			v.Version = int64(d.integer(scalarVersion))
		}
	})
}

func (v *Credit) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"evidence":`...)
	b = append(v.Evidence.encode(b), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	return closeWith(b, '}')
}

var fieldsCredit = []field{
	{"episode", false},
	{"evidence", false},
	{"role", false},
}

func (v *Credit) decode(d *decoder) {
	d.object(fieldsCredit, func(i int) {
		switch i {
		case 0:
			v.Episode = string(d.text(scalarText))
		case 1:
			v.Evidence.decode(d)
		case 2:
			v.Role = string(d.text(scalarRole))
		}
	})
}

func (v *Closure) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	return closeWith(b, '}')
}

var fieldsClosure = []field{
	{"episode", false},
}

func (v *Closure) decode(d *decoder) {
	d.object(fieldsClosure, func(i int) {
		switch i {
		case 0:
			v.Episode = string(d.text(scalarText))
		}
	})
}

func (v *Intent) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"enforced":`...)
	b = append(appendBool(b, v.Enforced), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"sink":`...)
	b = append(appendString(b, v.Sink), ',')
	b = append(b, `"transactional":`...)
	b = append(appendBool(b, v.Transactional), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsIntent = []field{
	{"enforced", false},
	{"episode", false},
	{"role", false},
	{"sink", false},
	{"transactional", false},
	{"visit", false},
}

func (v *Intent) decode(d *decoder) {
	d.object(fieldsIntent, func(i int) {
		switch i {
		case 0:
			v.Enforced = d.boolean()
		case 1:
			v.Episode = string(d.text(scalarText))
		case 2:
			v.Role = string(d.text(scalarRole))
		case 3:
			v.Sink = string(d.text(scalarText))
		case 4:
			v.Transactional = d.boolean()
		case 5:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Result) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"ending":`...)
	b = append(appendString(b, v.Ending), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"resolved":`...)
	b = append(appendBool(b, v.Resolved), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsResult = []field{
	{"ending", false},
	{"episode", false},
	{"resolved", false},
	{"role", false},
	{"visit", false},
}

func (v *Result) decode(d *decoder) {
	d.object(fieldsResult, func(i int) {
		switch i {
		case 0:
			v.Ending = Ending(d.text(scalarEnding))
		case 1:
			v.Episode = string(d.text(scalarText))
		case 2:
			v.Resolved = d.boolean()
		case 3:
			v.Role = string(d.text(scalarRole))
		case 4:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}

func (v *Observation) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"compliant":`...)
	b = append(appendBool(b, v.Compliant), ',')
	b = append(b, `"property_veto":`...)
	b = append(appendBool(b, v.PropertyVeto), ',')
	b = append(b, `"requested_autonomy":`...)
	b = append(appendInteger(b, v.RequestedAutonomy), ',')
	b = append(b, `"risk_below_threshold":`...)
	b = append(appendBool(b, v.RiskBelowThreshold), ',')
	return closeWith(b, '}')
}

var fieldsObservation = []field{
	{"compliant", false},
	{"property_veto", false},
	{"requested_autonomy", false},
	{"risk_below_threshold", false},
}

func (v *Observation) decode(d *decoder) {
	d.object(fieldsObservation, func(i int) {
		switch i {
		case 0:
			v.Compliant = d.boolean()
		case 1:
			v.PropertyVeto = d.boolean()
		case 2:
			v.RequestedAutonomy = int(d.integer(scalarAutonomy))
		case 3:
			v.RiskBelowThreshold = d.boolean()
		}
	})
}

func (v *AgentGrant) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"agent":`...)
	b = append(appendString(b, v.Agent), ',')
	b = append(b, `"algorithm":`...)
	b = append(appendString(b, v.Algorithm), ',')
	b = append(b, `"audiences":`...)
	b = append(appendList(b, v.Audiences, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"enabled":`...)
	b = append(appendBool(b, v.Enabled), ',')
	b = append(b, `"key_epoch":`...)
	b = append(appendInteger(b, v.KeyEpoch), ',')
	b = append(b, `"key_id":`...)
	b = append(appendString(b, v.KeyID), ',')
	b = append(b, `"max_autonomy":`...)
	b = append(appendInteger(b, v.MaxAutonomy), ',')
	b = append(b, `"operations":`...)
	b = append(appendList(b, v.Operations, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"public_key":`...)
	b = append(appendString(b, v.PublicKey), ',')
	b = append(b, `"resources":`...)
	b = append(appendList(b, v.Resources, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"roles":`...)
	b = append(appendList(b, v.Roles, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"subjects":`...)
	b = append(appendList(b, v.Subjects, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	return closeWith(b, '}')
}

var fieldsAgentGrant = []field{
	{"agent", false},
	{"algorithm", false},
	{"audiences", false},
	{"enabled", false},
	{"key_epoch", false},
	{"key_id", false},
	{"max_autonomy", false},
	{"operations", false},
	{"public_key", false},
	{"resources", false},
	{"roles", false},
	{"subjects", false},
}

func (v *AgentGrant) decode(d *decoder) {
	d.object(fieldsAgentGrant, func(i int) {
		switch i {
		case 0:
			v.Agent = string(d.text(scalarText))
		case 1:
			v.Algorithm = Algorithm(d.text(scalarAlgorithm))
		case 2:
			v.Audiences = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 3:
			v.Enabled = d.boolean()
		case 4:
			v.KeyEpoch = int(d.integer(scalarIndex))
		case 5:
			v.KeyID = string(d.text(scalarText))
		case 6:
			v.MaxAutonomy = int(d.integer(scalarAutonomy))
		case 7:
			v.Operations = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 8:
			v.PublicKey = string(d.text(scalarPublicKey))
		case 9:
			v.Resources = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 10:
			v.Roles = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 11:
			v.Subjects = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		}
	})
}

func (v *ObserverGrant) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"algorithm":`...)
	b = append(appendString(b, v.Algorithm), ',')
	b = append(b, `"audiences":`...)
	b = append(appendList(b, v.Audiences, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"enabled":`...)
	b = append(appendBool(b, v.Enabled), ',')
	b = append(b, `"evidence_types":`...)
	b = append(appendList(b, v.EvidenceTypes, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"issuer":`...)
	b = append(appendString(b, v.Issuer), ',')
	b = append(b, `"key_epoch":`...)
	b = append(appendInteger(b, v.KeyEpoch), ',')
	b = append(b, `"key_id":`...)
	b = append(appendString(b, v.KeyID), ',')
	b = append(b, `"public_key":`...)
	b = append(appendString(b, v.PublicKey), ',')
	b = append(b, `"roles":`...)
	b = append(appendList(b, v.Roles, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"subjects":`...)
	b = append(appendList(b, v.Subjects, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	return closeWith(b, '}')
}

var fieldsObserverGrant = []field{
	{"algorithm", false},
	{"audiences", false},
	{"enabled", false},
	{"evidence_types", false},
	{"issuer", false},
	{"key_epoch", false},
	{"key_id", false},
	{"public_key", false},
	{"roles", false},
	{"subjects", false},
}

func (v *ObserverGrant) decode(d *decoder) {
	d.object(fieldsObserverGrant, func(i int) {
		switch i {
		case 0:
			v.Algorithm = Algorithm(d.text(scalarAlgorithm))
		case 1:
			v.Audiences = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 2:
			v.Enabled = d.boolean()
		case 3:
			v.EvidenceTypes = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 4:
			v.Issuer = string(d.text(scalarText))
		case 5:
			v.KeyEpoch = int(d.integer(scalarIndex))
		case 6:
			v.KeyID = string(d.text(scalarText))
		case 7:
			v.PublicKey = string(d.text(scalarPublicKey))
		case 8:
			v.Roles = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 9:
			v.Subjects = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		}
	})
}

func (v *ApproverGrant) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"algorithm":`...)
	b = append(appendString(b, v.Algorithm), ',')
	b = append(b, `"approver":`...)
	b = append(appendString(b, v.Approver), ',')
	b = append(b, `"audiences":`...)
	b = append(appendList(b, v.Audiences, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"enabled":`...)
	b = append(appendBool(b, v.Enabled), ',')
	b = append(b, `"key_epoch":`...)
	b = append(appendInteger(b, v.KeyEpoch), ',')
	b = append(b, `"key_id":`...)
	b = append(appendString(b, v.KeyID), ',')
	b = append(b, `"public_key":`...)
	b = append(appendString(b, v.PublicKey), ',')
	b = append(b, `"roles":`...)
	b = append(appendList(b, v.Roles, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	b = append(b, `"subjects":`...)
	b = append(appendList(b, v.Subjects, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	return closeWith(b, '}')
}

var fieldsApproverGrant = []field{
	{"algorithm", false},
	{"approver", false},
	{"audiences", false},
	{"enabled", false},
	{"key_epoch", false},
	{"key_id", false},
	{"public_key", false},
	{"roles", false},
	{"subjects", false},
}

func (v *ApproverGrant) decode(d *decoder) {
	d.object(fieldsApproverGrant, func(i int) {
		switch i {
		case 0:
			v.Algorithm = Algorithm(d.text(scalarAlgorithm))
		case 1:
			v.Approver = string(d.text(scalarText))
		case 2:
			v.Audiences = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 3:
			v.Enabled = d.boolean()
		case 4:
			v.KeyEpoch = int(d.integer(scalarIndex))
		case 5:
			v.KeyID = string(d.text(scalarText))
		case 6:
			v.PublicKey = string(d.text(scalarPublicKey))
		case 7:
			v.Roles = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		case 8:
			v.Subjects = decodeList(d, 0, 0, func() (e string) {
				e = string(d.text(scalarText))
				return e
			})
		}
	})
}

func (v *Controller) encode(b []byte) []byte {
	b = append(b, '{')
	if v.Beta != nil {
		b = append(b, `"beta":`...)
		b = append(appendList(b, v.Beta, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	}
	if v.Earn != "" {
		b = append(b, `"earn":`...)
		b = append(appendString(b, v.Earn), ',')
	}
	if v.Nu != nil {
		b = append(b, `"nu":`...)
		b = append(appendList(b, v.Nu, func(b []byte, e string) []byte { return appendString(b, e) }), ',')
	}
	if v.PriorWeight != "" {
		b = append(b, `"prior_weight":`...)
		b = append(appendString(b, v.PriorWeight), ',')
	}
	b = append(b, `"rule":`...)
	b = append(appendString(b, v.Rule), ',')
	if v.Window != nil {
		b = append(b, `"window":`...)
		b = append(appendInteger(b, (*v.Window)), ',')
	}
	return closeWith(b, '}')
}

var fieldsController = []field{
	{"beta", true},
	{"earn", true},
	{"nu", true},
	{"prior_weight", true},
	{"rule", false},
	{"window", true},
}

func (v *Controller) decode(d *decoder) {
	d.object(fieldsController, func(i int) {
		switch i {
		case 0:
			v.Beta = decodeList(d, 4, 4, func() (e string) {
				e = string(d.text(scalarFraction))
				return e
			})
		case 1:
			v.Earn = string(d.text(scalarEarning))
		case 2:
			v.Nu = decodeList(d, 4, 4, func() (e string) {
				e = string(d.text(scalarFraction))
				return e
			})
		case 3:
			v.PriorWeight = string(d.text(scalarFraction))
		case 4:
			v.Rule = string(d.text(scalarRule))
		case 5:
			v.Window = new(int)
			(*v.Window) = int(d.integer(scalarWindow))
		}
	})
}

func (v *Proposal) encode(b []byte) []byte {
	b = append(b, '{')
	if v.Agent != "" {
		b = append(b, `"agent":`...)
		b = append(appendString(b, v.Agent), ',')
	}
	if v.Operation != "" {
		b = append(b, `"operation":`...)
		b = append(appendString(b, v.Operation), ',')
	}
	b = append(b, `"payload_digest":`...)
	b = append(appendString(b, v.PayloadDigest), ',')
	if v.RequestedAutonomy != nil {
		b = append(b, `"requested_autonomy":`...)
		b = append(appendInteger(b, (*v.RequestedAutonomy)), ',')
	}
	if v.Resource != "" {
		b = append(b, `"resource":`...)
		b = append(appendString(b, v.Resource), ',')
	}
	return closeWith(b, '}')
}

var fieldsProposal = []field{
	{"agent", true},
	{"operation", true},
	{"payload_digest", false},
	{"requested_autonomy", true},
	{"resource", true},
}

func (v *Proposal) decode(d *decoder) {
	d.object(fieldsProposal, func(i int) {
		switch i {
		case 0:
			v.Agent = string(d.text(scalarText))
		case 1:
			v.Operation = string(d.text(scalarText))
		case 2:
			v.PayloadDigest = Digest(d.text(scalarDigest))
		case 3:
			v.RequestedAutonomy = new(int)
			(*v.RequestedAutonomy) = int(d.integer(scalarAutonomy))
		case 4:
			v.Resource = string(d.text(scalarText))
		}
	})
}

func (v *Evidence) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"r":`...)
	b = append(appendString(b, v.R), ',')
	b = append(b, `"s":`...)
	b = append(appendString(b, v.S), ',')
	return closeWith(b, '}')
}

var fieldsEvidence = []field{
	{"r", false},
	{"s", false},
}

func (v *Evidence) decode(d *decoder) {
	d.object(fieldsEvidence, func(i int) {
		switch i {
		case 0:
			v.R = string(d.text(scalarFraction))
		case 1:
			v.S = string(d.text(scalarFraction))
		}
	})
}

func (v *Transition) encode(b []byte) []byte {
	b = append(b, '{')
	b = append(b, `"belief":`...)
	b = append(appendString(b, v.Belief), ',')
	b = append(b, `"ceiling":`...)
	b = append(appendInteger(b, v.Ceiling), ',')
	b = append(b, `"decision":`...)
	b = append(appendString(b, v.Decision), ',')
	b = append(b, `"disbelief":`...)
	b = append(appendString(b, v.Disbelief), ',')
	b = append(b, `"episode":`...)
	b = append(appendString(b, v.Episode), ',')
	b = append(b, `"r":`...)
	b = append(appendString(b, v.R), ',')
	b = append(b, `"r_after":`...)
	b = append(appendString(b, v.RAfter), ',')
	b = append(b, `"reason":`...)
	b = append(appendString(b, v.Reason), ',')
	b = append(b, `"role":`...)
	b = append(appendString(b, v.Role), ',')
	b = append(b, `"s":`...)
	b = append(appendString(b, v.S), ',')
	b = append(b, `"s_after":`...)
	b = append(appendString(b, v.SAfter), ',')
	b = append(b, `"uncertainty":`...)
	b = append(appendString(b, v.Uncertainty), ',')
	b = append(b, `"visit":`...)
	b = append(appendInteger(b, v.Visit), ',')
	return closeWith(b, '}')
}

var fieldsTransition = []field{
	{"belief", false},
	{"ceiling", false},
	{"decision", false},
	{"disbelief", false},
	{"episode", false},
	{"r", false},
	{"r_after", false},
	{"reason", false},
	{"role", false},
	{"s", false},
	{"s_after", false},
	{"uncertainty", false},
	{"visit", false},
}

func (v *Transition) decode(d *decoder) {
	d.object(fieldsTransition, func(i int) {
		switch i {
		case 0:
			v.Belief = string(d.text(scalarFraction))
		case 1:
			v.Ceiling = int(d.integer(scalarAutonomy))
		case 2:
			v.Decision = string(d.text(scalarDecision))
		case 3:
			v.Disbelief = string(d.text(scalarFraction))
		case 4:
			v.Episode = string(d.text(scalarText))
		case 5:
			v.R = string(d.text(scalarFraction))
		case 6:
			v.RAfter = string(d.text(scalarFraction))
		case 7:
			v.Reason = string(d.text(scalarGateReason))
		case 8:
			v.Role = string(d.text(scalarRole))
		case 9:
			v.S = string(d.text(scalarFraction))
		case 10:
			v.SAfter = string(d.text(scalarFraction))
		case 11:
			v.Uncertainty = string(d.text(scalarFraction))
		case 12:
			v.Visit = int(d.integer(scalarIndex))
		}
	})
}
