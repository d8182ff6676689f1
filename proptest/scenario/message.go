package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target"
)

// draft is a message before it is signed.
type draft struct {
	Scenario
	step    Step
	kind    wire.Kind
	body    object
	set     Fields // of which the paths that the body lacks are ignored
	signer  string // the name of a key
	prefix  string
	payload []byte
	// truth is what the oracle is told of the bytes.
	truth oracle.Envelope
}

// draft returns a step's honest message.
func (s Scenario) draft(step Step, p provisioned) *draft {
	body, signer := s.body(step, p)
	d := &draft{Scenario: s, step: step, kind: body.Kind(), set: Fields{}, signer: signer, prefix: body.Kind().Prefix()}
	if d.kind == wire.KindRequest || d.kind == wire.KindReceipt {
		d.payload = s.position(step).Payload
	}
	_ = json.Unmarshal(must(json.Marshal(body)), &d.body) // A body is always an object.
	d.body["schema"] = d.prefix
	if _, has := d.body["payload_binding"]; has {
		d.body["payload_binding"] = "sha384"
	}
	return d
}

// places lists the places of a step's honest message.
func (s Scenario) places(step Step) []place {
	d := s.draft(step, provisioned{}.after(step))
	return places(d.kind, d.body)
}

// edit sets the fields, and tells the oracle of what it cannot see in a parsed body.
func (d *draft) edit() {
	if len(d.set) == 0 {
		return
	}
	for _, p := range places(d.kind, d.body) {
		value, changed := d.set[p.path]
		if !changed {
			continue
		}
		if p.in[p.Name] = value; value == nil {
			delete(p.in, p.Name)
		}
		// Every key is of the scenario's algorithm, and so has the wrong length for any other.
		wrongLength := p.Type == "algorithm" && d.body["key_id"] == nil && value != string(d.Algorithm)
		d.truth.Malformed = d.truth.Malformed || wrongLength || !p.allows(value)
	}
}

var standIn = regexp.MustCompile(`"(` + keyOf + `|` + digestOf + `)[^"\\]*"`)

// encode writes the body with encoding/json, so that neither it nor the oracle depends on the codec under test.
func (d *draft) encode() []byte {
	if _, given := d.set["event_id"]; !given && (d.kind == wire.KindRequest || d.kind == wire.KindReceipt) {
		d.body["event_id"] = fmt.Sprint(d.body["episode"], ":", d.body["visit"], ":", d.body["role"])
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(d.body) // What cannot be written leaves no body, which is malformed.
	return standIn.ReplaceAllFunc(bytes.TrimSpace(text.Bytes()), func(quoted []byte) []byte {
		value := string(quoted[1 : len(quoted)-1])
		if name, isKey := strings.CutPrefix(value, keyOf); isKey {
			return []byte(`"` + d.key(name).Public().Hex() + `"`)
		}
		return []byte(`"` + wire.Sum([]byte(value[len(digestOf):])) + `"`)
	})
}

// spoiled returns a step's message with its fault and its fields.
func (s Scenario) spoiled(step Step, p provisioned) *draft {
	d, f := s.draft(step, p), faultNamed(step.Fault)
	maps.Copy(d.set, f.set)
	if f.before != nil {
		f.before(d)
	}
	if maps.Copy(d.set, step.Set); step.Payload != "" && d.payload != nil {
		d.payload = []byte(step.Payload)
	}
	d.edit()
	return d
}

// message is a step's bytes, and the oracle's way of answering them.
type message struct {
	envelope, payload []byte
	predict           func(*oracle.Consumer) oracle.Answer
}

// record is a record that the oracle calls for after the message was sent, without its chain.
func (m message) record(due oracle.Record) wire.Record {
	record := wire.Record{Data: m.envelope}
	if due.Event != "" {
		record.Data = []byte(due.Event)
	}
	if due.PayloadDigest != "" {
		record.Payload = m.payload
	}
	return record
}

func (s Scenario) message(step Step, p provisioned) message {
	d, f := s.spoiled(step, p), faultNamed(step.Fault)
	body, key := d.encode(), s.key(d.signer)
	m := message{envelope: target.SignAnyway(key, d.kind, d.prefix, body), payload: d.payload}
	if f.after != nil {
		m.envelope = f.after(m.envelope)
	}
	truth := d.truth
	truth.TooLarge, truth.Malformed = f.truth == tooLarge, truth.Malformed || f.truth == malformed
	if f.truth != unsigned {
		truth.SignedBy = key.Public().Hex()
	}
	if !truth.TooLarge {
		truth.PayloadDigest = string(wire.Sum(d.payload))
	}
	switch step.Do {
	case Grants:
		m.predict = predictor((*oracle.Consumer).SubmitGrants, body, truth)
	case Plan:
		m.predict = predictor((*oracle.Consumer).SubmitPlan, body, truth)
	case Series:
		m.predict = predictor((*oracle.Consumer).SubmitSeries, body, truth)
	case Bind:
		m.predict = predictor((*oracle.Consumer).SubmitBinding, body, truth)
	case Approval:
		m.predict = predictor((*oracle.Consumer).SubmitApproval, body, truth)
	case Request:
		m.predict = predictor((*oracle.Consumer).SubmitRequest, body, truth)
	default:
		m.predict = predictor((*oracle.Consumer).SubmitReceipt, body, truth)
	}
	return m
}

func predictor[B any](submit func(*oracle.Consumer, B, oracle.Envelope) oracle.Answer, text []byte, truth oracle.Envelope,
) func(*oracle.Consumer) oracle.Answer {
	var body B
	truth.Malformed = json.Unmarshal(text, &body) != nil || truth.Malformed
	return func(c *oracle.Consumer) oracle.Answer { return submit(c, body, truth) }
}
