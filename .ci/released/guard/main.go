// Command guard shows the library from keys to effect. An agent asks three times to run a
// level-2 operation: it is refused twice while it earns trust, and then the operation runs.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// In a deployment these three keys live in three places.
	root, rootErr := wire.GenerateKey(wire.MLDSA44)
	agent, agentErr := wire.GenerateKey(wire.MLDSA44)
	observer, observerErr := wire.GenerateKey(wire.MLDSA44)
	dir, dirErr := os.MkdirTemp("", "tac-example-")
	if err := errors.Join(rootErr, agentErr, observerErr, dirErr); err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	store, err := consumer.Create(dir, root.Public(), "")
	if err != nil {
		return err
	}
	defer store.Close()
	dispatcher := dispatch.New(store)
	defer dispatcher.Close()

	submit := func(key *wire.PrivateKey, body wire.Signable, payload []byte) error {
		envelope, err := wire.Sign(key, body)
		if err != nil {
			return err
		}
		answer, err := store.Submit(ctx, envelope, payload)
		if err == nil && !answer.Held() {
			err = fmt.Errorf("%s: %s", body.Kind(), answer)
		}
		return err
	}

	// The root says who may sign what, and what will be proposed.
	audience, policy, payload := store.Audience(), wire.Sum([]byte("policy 1")), []byte("restart web-1")
	grants := &wire.Grants{
		Audience: audience, Version: 1,
		Agents: []wire.AgentGrant{{
			Agent: "ops", KeyID: "ops-1", Algorithm: wire.MLDSA44, PublicKey: agent.Public().Hex(), Enabled: true,
			Subjects: []string{"team"}, Roles: []string{"response"}, Audiences: []string{audience},
			Operations: []string{"restart"}, Resources: []string{"web-1"}, MaxAutonomy: 2,
		}},
		Observers: []wire.ObserverGrant{{
			Issuer: "monitor", KeyID: "monitor-1", Algorithm: wire.MLDSA44, PublicKey: observer.Public().Hex(), Enabled: true,
			Subjects: []string{"team"}, Roles: []string{"response"}, Audiences: []string{audience},
			EvidenceTypes: []string{"assessment"},
		}},
	}
	visit := map[string]wire.Proposal{"response": {
		Agent: "ops", Operation: "restart", Resource: "web-1", RequestedAutonomy: new(2), PayloadDigest: wire.Sum(payload),
	}}
	plan := &wire.Plan{
		Episode: "incident-1", Subject: "team", Domain: "ops", Audience: audience, PolicyDigest: policy,
		DecisionClass: "action", EvidenceType: "assessment", VerifierVersion: "1",
		Admission: true, Controller: wire.Controller{Rule: "tac"},
		Roles: []string{"response"}, Visits: []map[string]wire.Proposal{visit, visit, visit},
	}
	if err := errors.Join(submit(root, grants, nil), submit(root, plan, nil)); err != nil {
		return err
	}

	tool := dispatch.Func("shell", func(_ context.Context, effect dispatch.Effect) error {
		fmt.Printf("visit %d: running %q\n", effect.Slot.Visit, effect.Payload)
		return nil
	})
	for v := range plan.Visits {
		request := &wire.Request{
			Episode: "incident-1", Visit: v, Role: "response", Agent: "ops", KeyID: "ops-1",
			Subject: "team", Domain: "ops", Audience: audience, PolicyDigest: policy,
			Operation: "restart", Resource: "web-1", RequestedAutonomy: 2, PayloadDigest: wire.Sum(payload),
		}
		receipt := &wire.Receipt{
			Episode: "incident-1", Visit: v, Role: "response", Issuer: "monitor", KeyID: "monitor-1",
			Subject: "team", Domain: "ops", Audience: audience, PolicyDigest: policy,
			DecisionClass: "action", EvidenceType: "assessment", VerifierVersion: "1", PayloadDigest: wire.Sum(payload),
			Observation: wire.Observation{Compliant: true, RiskBelowThreshold: true, RequestedAutonomy: 2},
		}
		if err := errors.Join(submit(agent, request, payload), submit(observer, receipt, payload)); err != nil {
			return err
		}
		command := dispatch.Command{Slot: request.Slot(), Operation: "restart", Resource: "web-1", Payload: payload}
		_, err := dispatcher.Dispatch(ctx, command, tool)
		if refusal, ok := errors.AsType[*dispatch.Refusal](err); ok {
			fmt.Printf("visit %d: %v\n", v, refusal)
		} else if err != nil {
			return err
		}
	}
	return nil
}
