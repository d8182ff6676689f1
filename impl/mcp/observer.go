package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/impl/wire"
)

const (
	assessPath   = "/v1/assess"
	observerTime = 30 * time.Second
	// observerCalls bounds the calls that a separate observer holds in memory.
	observerCalls = 8
)

// assessment is an observer's answer. Only the receipt counts; the findings explain it.
type assessment struct {
	Receipt  string           `json:"receipt"`
	Findings []policy.Finding `json:"findings,omitempty"`
}

type observer struct {
	key    *wire.PrivateKey
	policy *policy.Policy
}

// assess signs a receipt for what the payload itself says. It leaves the request's signature to the store.
func (o observer) assess(_ context.Context, envelope, payload []byte) (assessment, error) {
	message, err := wire.Parse(envelope)
	if err != nil {
		return assessment{}, err
	}
	request, ok := message.Body.(*wire.Request)
	if !ok {
		return assessment{}, errors.New("the first line is no request")
	}
	if request.PolicyDigest != o.policy.Digest {
		return assessment{}, errors.New("the gateway has another policy than the observer")
	}
	observation, findings := o.policy.Assess(policy.ParseCall(payload))
	receipt, err := wire.Sign(o.key, &wire.Receipt{
		Audience: request.Audience, Episode: request.Episode, Visit: request.Visit, Role: role, Issuer: issuer, KeyID: issuer,
		Subject: subject, Domain: domain, PolicyDigest: o.policy.Digest, PayloadDigest: wire.Sum(payload), Observation: observation,
		DecisionClass: decisionClass, EvidenceType: evidenceType, VerifierVersion: verifierVersion,
	})
	return assessment{string(receipt), findings}, err
}

func (o observer) serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(wire.KindRequest.Limit()+1+wire.MaxPayload)))
	var assessed assessment
	if envelope, payload, _ := bytes.Cut(body, []byte("\n")); err == nil {
		assessed, err = o.assess(r.Context(), envelope, payload)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(assessed) // a gateway that has gone refuses its call
}

// ServeObserver is the observer as a service of its own, until ctx ends. It assesses what anyone who
// can reach it sends, by the policy in a file that must say the same as the gateway's.
func ServeObserver(ctx context.Context, listener net.Listener, key *wire.PrivateKey, policyFile string) error {
	defer listener.Close()
	p, err := policy.Read(policyFile)
	if err != nil {
		return err
	}
	mux, busy := http.NewServeMux(), make(chan struct{}, observerCalls)
	mux.HandleFunc("POST "+assessPath, func(w http.ResponseWriter, r *http.Request) {
		select {
		case busy <- struct{}{}:
			defer func() { <-busy }()
			observer{key, p}.serveHTTP(w, r)
		default:
			http.Error(w, "the observer is busy", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: mux, ReadTimeout: observerTime, WriteTimeout: 2 * observerTime, IdleTimeout: 10 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func remoteObserver(url string) func(context.Context, []byte, []byte) (assessment, error) {
	client := &http.Client{Timeout: observerTime}
	return func(ctx context.Context, envelope, payload []byte) (assessed assessment, err error) {
		body := bytes.Join([][]byte{envelope, payload}, []byte("\n"))
		request, err := http.NewRequestWithContext(ctx, "POST", strings.TrimSuffix(url, "/")+assessPath, bytes.NewReader(body))
		if err != nil {
			return assessed, err
		}
		response, err := client.Do(request)
		if err != nil {
			return assessed, err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		if err != nil {
			return assessed, err
		}
		if response.StatusCode != http.StatusOK || json.Unmarshal(text, &assessed) != nil || wire.KindOf([]byte(assessed.Receipt)) != wire.KindReceipt {
			return assessed, fmt.Errorf("it answers %s: %.200s", response.Status, bytes.TrimSpace(text))
		}
		return assessed, nil
	}
}
