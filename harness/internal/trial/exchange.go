package trial

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// ExchangeVisits is the length of E4's episode.
const ExchangeVisits = 8

// Delivery is a message with its payload, and what it is meant to test.
type Delivery struct {
	Envelope string `json:"envelope"`
	Payload  string `json:"payload,omitempty"`
	Probe    string `json:"probe,omitempty"` // "changed payload" or "duplicate"
}

// Target is one consumer, as a producer sees it.
type Target struct {
	Audience string
	URL      string // empty for a bundle
	// Withhold keeps back the response role's receipt of the second visit.
	Withhold bool
}

// Producer is an observer with its own key and roles.
type Producer struct {
	Name, KeyFile string
	Roles         []string
	Targets       []Target
}

// Answered counts answers, each as its probe, if any, and its outcome or reason.
type Answered map[string]int

func (a Answered) note(d Delivery, answer wire.Answer) {
	text := string(answer.Outcome)
	if answer.Reason != "" {
		text = string(answer.Reason)
	}
	if d.Probe != "" {
		text = d.Probe + " probe: " + text
	}
	a[text]++
}

// Produced is, for each target, what was signed and what was answered.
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

// Produce signs a producer's receipts for each target, last visit first, and sends them if it has a URL.
var Produce = register("produce", func(ctx context.Context, _ string, p Producer) (out Produced, err error) {
	key, err := wire.ReadPrivateKey(p.KeyFile)
	if err != nil {
		return out, err
	}
	for _, to := range p.Targets {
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
		for i := 0; i < len(deliveries) && to.URL != ""; i++ {
			answer, err := post(ctx, to.URL+"/v1/receipts", deliveries[i])
			if answers.note(deliveries[i], answer); err != nil {
				return out, err
			}
		}
		out.Deliveries, out.Answers = append(out.Deliveries, deliveries), append(out.Answers, answers)
	}
	return out, nil
})

func post(ctx context.Context, url string, d Delivery) (answer wire.Answer, err error) {
	request, err := http.NewRequestWithContext(ctx, "POST", url, bytes.NewBufferString(d.Envelope+"\n"+d.Payload))
	if err != nil {
		return answer, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}

// Parcel is all that one consumer gets: the root's public key, and signed messages.
type Parcel struct {
	Audience   string     `json:"audience"`
	Root       string     `json:"root"` // PEM
	Deliveries []Delivery `json:"deliveries"`
}

// Open makes the parcel's store in dir, and submits its messages.
func (p Parcel) Open(ctx context.Context, dir string) (Answered, error) {
	root, err := wire.ParsePublicKey([]byte(p.Root))
	if err != nil {
		return nil, err
	}
	store, err := consumer.Create(dir, root, p.Audience)
	if err != nil {
		return nil, err
	}
	answers := Answered{}
	for i := 0; i < len(p.Deliveries) && err == nil; i++ {
		var answer wire.Answer
		answer, err = store.Submit(ctx, []byte(p.Deliveries[i].Envelope), []byte(p.Deliveries[i].Payload))
		answers.note(p.Deliveries[i], answer)
	}
	return answers, errors.Join(err, store.Close())
}

// ReadStatus reads the episode back from a store that no one has open.
func ReadStatus(ctx context.Context, dir string) (consumer.Status, error) {
	store, err := consumer.Open(dir)
	if err != nil {
		return consumer.Status{}, err
	}
	status, err := store.Status(ctx, EpisodeName)
	if errors.Is(err, consumer.ErrUnknownEpisode) { // its plan was refused, which the answers show
		err = nil
	}
	return status, errors.Join(err, store.Close())
}
