package guard

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	assessPath = "/v1/assess"
	// settingHeader carries a [policy.Setting], as JSON in base64.
	settingHeader = "TAC-Setting"
	observerTime  = 30 * time.Second
	// observerCalls bounds the calls that a separate observer holds in memory.
	observerCalls = 8
)

// assessment is an observer's answer. Only the receipt counts; the findings explain it.
type assessment struct {
	Receipt  string           `json:"receipt"`
	Findings []policy.Finding `json:"findings,omitempty"`
}

// question is what an observer is asked about. The call is the payload's message, as it was parsed.
type question struct {
	request, payload []byte
	call             policy.Call
	setting          policy.Setting
}

// assess signs a receipt for what the payload itself says. It leaves the request's signature to the store.
func assess(key *wire.PrivateKey, p *policy.Policy, q question) (assessment, error) {
	message, err := wire.Parse(q.request)
	if err != nil {
		return assessment{}, err
	}
	request, ok := message.Body.(*wire.Request)
	if !ok {
		return assessment{}, errors.New("the first line is no request")
	}
	if request.PolicyDigest != p.Digest {
		return assessment{}, errors.New("the gateway has another policy than the observer")
	}
	observation, findings := p.Assess(q.call, q.setting)
	receipt, err := wire.Sign(key, &wire.Receipt{
		Audience: request.Audience, Episode: request.Episode, Visit: request.Visit, Role: calls.Role, Issuer: issuer, KeyID: folder.ObserverKey,
		Subject: subject, Domain: domain, PolicyDigest: p.Digest, PayloadDigest: wire.Sum(q.payload),
		Observation: observation, Findings: policy.Summarize(findings),
		DecisionClass: decisionClass, EvidenceType: evidenceType, VerifierVersion: verifierVersion,
	})
	return assessment{string(receipt), findings}, err
}

func serveAssessment(w http.ResponseWriter, r *http.Request, key *wire.PrivateKey, p *policy.Policy) {
	var q question
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(wire.KindRequest.Limit()+1+wire.MaxPayload)))
	if setting := r.Header.Get(settingHeader); err == nil && setting != "" {
		err = json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(setting))).Decode(&q.setting)
	}
	var assessed assessment
	if err == nil {
		q.request, q.payload, _ = bytes.Cut(body, []byte("\n"))
		q.call = policy.ParseCall(calls.Line(q.payload))
		assessed, err = assess(key, p, q)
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
			serveAssessment(w, r, key, p)
		default:
			http.Error(w, "the observer is busy", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{
		Handler: mux, MaxHeaderBytes: wire.MaxPayload, ReadTimeout: observerTime, WriteTimeout: 2 * observerTime, IdleTimeout: 10 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func remoteObserver(url string) func(context.Context, question) (assessment, error) {
	client := &http.Client{Timeout: observerTime}
	return func(ctx context.Context, q question) (assessed assessment, err error) {
		body := bytes.Join([][]byte{q.request, q.payload}, []byte("\n"))
		request, err := http.NewRequestWithContext(ctx, "POST", strings.TrimSuffix(url, "/")+assessPath, bytes.NewReader(body))
		if err != nil {
			return assessed, err
		}
		request.Header.Set(settingHeader, base64.StdEncoding.EncodeToString(rpc.Encode(q.setting)))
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
