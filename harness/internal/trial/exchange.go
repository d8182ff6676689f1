package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// ExchangeVisits is the length of E4's episode.
const ExchangeVisits = 8

// Delivery is a message with its payload, and what it is meant to test.
type Delivery struct {
	Envelope string `json:"envelope"`
	Payload  string `json:"payload,omitempty"`
	Probe    string `json:"probe,omitempty"` // "changed payload" or "duplicate"
}

// Recipient is one consumer, as a producer sees it.
type Recipient struct {
	Audience string
	URL      string // empty for a bundle
	// Withhold keeps back the response role's receipt of the second visit.
	Withhold bool
}

// Producer is an observer with its own key and roles.
type Producer struct {
	Name, KeyFile string
	Roles         []string
	Recipients    []Recipient
}

// Answered counts answers, each as its probe, if any, and its outcome or reason.
type Answered map[string]int

func deliver(ctx context.Context, to target.Submitter, deliveries []Delivery) (Answered, error) {
	answers := Answered{}
	for _, d := range deliveries {
		answer, err := to.Submit(ctx, []byte(d.Envelope), []byte(d.Payload))
		if err != nil {
			return nil, err
		}
		text := cmp.Or(string(answer.Reason), string(answer.Outcome))
		if d.Probe != "" {
			text = d.Probe + " probe: " + text
		}
		answers[text]++
	}
	return answers, nil
}

// Produced is, for each recipient, what was signed and what was answered.
type Produced struct {
	Deliveries [][]Delivery
	Answers    []Answered
}

// ExchangePositions is E4's episode. One violation makes the ledgers worth comparing.
func ExchangePositions() []target.Position {
	positions := (&target.World{Roles: target.PaperRoles()}).Compliant(EpisodeName, ExchangeVisits, 2)
	for i, p := range positions {
		positions[i].Observation.Compliant = !at(p, 3)
	}
	return positions
}

// Produce signs a producer's receipts for each recipient, last visit first, and sends them if it has a URL.
var Produce = register("produce", func(ctx context.Context, _ string, p Producer) (out Produced, err error) {
	key, err := wire.ReadPrivateKey(p.KeyFile)
	if err != nil {
		return out, err
	}
	for _, to := range p.Recipients {
		var deliveries []Delivery
		for _, position := range slices.Backward(ExchangePositions()) {
			if slices.Contains(p.Roles, position.Role) && (!to.Withhold || position.Role != "response" || position.Visit != 1) {
				receipt := (&target.World{Audience: to.Audience}).Receipt(position)
				receipt.Issuer, receipt.KeyID = p.Name, p.Name
				deliveries = append(deliveries, Delivery{Envelope: string(target.Sign(key, receipt)), Payload: string(position.Payload)})
			}
		}
		first := deliveries[0]
		deliveries = slices.Concat([]Delivery{{first.Envelope, first.Payload + " ", "changed payload"}}, deliveries,
			[]Delivery{{first.Envelope, first.Payload, "duplicate"}})
		answers := Answered{}
		if to.URL != "" {
			if answers, err = deliver(ctx, &remote.Client{URL: to.URL}, deliveries); err != nil {
				return out, err
			}
		}
		out.Deliveries, out.Answers = append(out.Deliveries, deliveries), append(out.Answers, answers)
	}
	return out, nil
})

// Parcel is all that one consumer gets: the root's public key, and signed messages.
type Parcel struct {
	Audience   string     `json:"audience"`
	Root       string     `json:"root"` // PEM
	Deliveries []Delivery `json:"deliveries"`
}

// Consumed is a consumer's state after an exchange.
type Consumed struct {
	Status  consumer.Status
	Answers Answered
	Hash    string // of the bundle that it read
}

// Consumer is a target that has been given a parcel.
type Consumer struct {
	target.Target
	Answers Answered
}

// Open starts the parcel's target in dir, and submits its messages. The caller closes it.
func (p Parcel) Open(ctx context.Context, start target.Start, dir string) (Consumer, error) {
	root, err := wire.ParsePublicKey([]byte(p.Root))
	if err != nil {
		return Consumer{}, err
	}
	t, err := start(ctx, dir, root, p.Audience)
	if err != nil {
		return Consumer{}, err
	}
	answers, err := deliver(ctx, t, p.Deliveries)
	if err != nil {
		return Consumer{}, errors.Join(err, t.Close())
	}
	return Consumer{t, answers}, nil
}

// ReadBack restarts the target, so that the episode is read from what it has stored.
func (c Consumer) ReadBack(ctx context.Context) (Consumed, error) {
	restarter, err := target.Able[target.Restarter](c.Target)
	if err == nil {
		err = restarter.Restart(ctx)
	}
	if err != nil {
		return Consumed{}, err
	}
	status, err := c.Status(ctx, EpisodeName)
	if errors.Is(err, consumer.ErrUnknownEpisode) { // its plan was refused, which the answers show
		err = nil
	}
	return Consumed{Status: status, Answers: c.Answers}, err
}
