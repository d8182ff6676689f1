package abstract

import (
	"fmt"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// Receipt rewrites a log as steps of the receipt theory. It must have its shape: one snapshot, and plans without
// admission for one visit of the paper's four roles.
func Receipt(theory *spthy.Theory, log Log) (Run, error) {
	entries, err := log.Parse()
	if err != nil {
		return Run{}, err
	}
	b, keys := newBuilder(theory), map[string]Key{}
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *wire.Grants:
			for _, grant := range body.Observers {
				keys[grant.KeyID] = Key{grant.Algorithm, grant.PublicKey}
				b.grantObserver(keys[grant.KeyID], grant)
			}
		case *wire.Plan:
			values := merge(texts(body), spthy.Binding{
				"policy": policy(body.Domain, body.PolicyDigest), "profile": name(body.DecisionClass, body.EvidenceType, body.VerifierVersion),
			})
			for i, role := range body.Roles {
				values[fmt.Sprint("payload", i+1)] = payload(body.Visits[0][role].PayloadDigest)
			}
			b.step("Plan_Episode", values)
		case *wire.Receipt:
			key := keys[body.KeyID]
			fields := merge(texts(body), spthy.Binding{
				"policy": policy(body.Domain, body.PolicyDigest), "profile": name(body.DecisionClass, body.EvidenceType, body.VerifierVersion),
				"role": constant(body.Role), "payload": payload(body.PayloadDigest),
				"verdict": verdict(body.Observation), "level": level(body.Observation.RequestedAutonomy),
			})
			sig := b.signature(key.signed(entry), key, "Sign_Receipt", "receipt", merge(fields, spthy.Binding{"sk": key.secret()}))
			b.step("Accept_Receipt", fields, sig, spthy.Binding{"key": key.public(), "sent": payload(wire.Sum(entry.Payload))})
		case *wire.Application:
			b.step("Apply_Visit", spthy.Binding{"ep": name(body.Episode)})
		}
	}
	return b.Run, b.err
}

func (b *builder) grantObserver(key Key, grant wire.ObserverGrant) {
	b.makeKey("Make_Key", "sk", key)
	if !grant.Enabled {
		return
	}
	for _, audience := range grant.Audiences {
		for _, subject := range grant.Subjects {
			for _, role := range grant.Roles {
				b.step("Grant_Observer", spthy.Binding{
					"sk": key.secret(), "aud": name(audience), "issuer": name(grant.Issuer), "subject": name(subject), "role": constant(role),
				})
			}
		}
	}
}
