// Package remote is the target behind HTTP: any implementation of the service that
// impl/service/openapi.yaml describes. A [Client] talks to one that runs, and [Command] starts one.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// Client is a [target.Target], and a Resolver, Inspector and Checkpointer where the service has those
// routes. It is strict: an answer whose status is not the one that the description gives it is an error.
type Client struct {
	URL   string // such as http://127.0.0.1:8470
	Token string // the admin's
	// Transport carries the requests. Nil means [http.DefaultTransport].
	Transport http.RoundTripper
}

// The errors to branch on, with errors.Is.
var (
	// ErrNoAnswer is for a request that was cut off, or not answered in time.
	ErrNoAnswer = errors.New("no answer")
	// ErrNoRoute is for a kind of message that the service does not take.
	ErrNoRoute = errors.New("the service lacks the route")
)

// Close does nothing, because the service is not the client's to stop.
func (c *Client) Close() error { return nil }

var messageRoutes = map[wire.Kind]string{
	wire.KindGrants: "/v1/grants", wire.KindPlan: "/v1/plans", wire.KindSeries: "/v1/series",
	wire.KindBinding: "/v1/bindings", wire.KindRequest: "/v1/requests", wire.KindReceipt: "/v1/receipts",
	wire.KindApproval: "/v1/approvals",
}

// Submit posts a message to the route of its kind, and bytes of no such kind to that of receipts.
// What the body of a request cannot hold, such as an envelope with a line break, is [target.ErrUnable].
func (c *Client) Submit(ctx context.Context, envelope, payload []byte) (answer wire.Answer, err error) {
	kind := wire.KindOf(envelope)
	if messageRoutes[kind] == "" {
		kind = wire.KindReceipt
	}
	lineBreak := bytes.IndexByte(envelope, '\n') >= 0 || bytes.IndexByte(envelope, '\r') >= 0
	if lineBreak || len(payload) > 0 && kind != wire.KindRequest && kind != wire.KindReceipt && kind != wire.KindSeries {
		return answer, fmt.Errorf("%w: HTTP cannot carry this message as it is", target.ErrUnable)
	}
	r, err := c.do(ctx, http.MethodPost, messageRoutes[kind], "", slices.Concat(envelope, []byte("\n"), payload))
	if err != nil {
		return answer, err
	}
	if json.Unmarshal(r.body, &answer) != nil || answer.Outcome == "" {
		if r.noRoute() {
			return wire.Answer{}, fmt.Errorf("%w: %s is answered %d", ErrNoRoute, r.request, r.status)
		}
		return wire.Answer{}, r.unexpected("an outcome")
	}
	if want := statusOf(answer); r.status != want {
		return wire.Answer{}, r.unexpected(fmt.Sprint("that answer with the status ", want))
	}
	return answer, nil
}

// statusOf is written from the description, and not shared with the service that it checks.
func statusOf(answer wire.Answer) int {
	switch {
	case answer.Held():
		return http.StatusOK
	case answer.Outcome == wire.ConflictingDuplicate:
		return http.StatusConflict
	}
	return cmp.Or(map[wire.Reason]int{
		wire.TooLarge: 413, wire.Malformed: 400, wire.UnknownKey: 403, wire.KeyDisabled: 403, wire.KeyMismatch: 403,
		wire.BadSignature: 403, wire.OutOfScope: 403, wire.AgentDisabled: 403,
	}[answer.Reason], http.StatusUnprocessableEntity)
}

// escape also escapes dots, so that nothing on the way takes the name ".." for a step up.
func escape(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

func episodePath(episode string) string { return "/v1/episodes/" + escape(episode) }

func slotPath(slot wire.Slot, action string, query url.Values) string {
	query.Set("visit", strconv.Itoa(slot.Visit))
	query.Set("role", slot.Role)
	return episodePath(slot.Episode) + "/" + action + "?" + query.Encode()
}

// Status reads one episode.
func (c *Client) Status(ctx context.Context, episode string) (consumer.Status, error) {
	return c.episode(ctx, http.MethodGet, episode, "")
}

// CloseEpisode closes one.
func (c *Client) CloseEpisode(ctx context.Context, episode string) error {
	_, err := c.episode(ctx, http.MethodPost, episode, "/close")
	return err
}

func (c *Client) episode(ctx context.Context, method, episode, action string) (consumer.Status, error) {
	r, err := c.do(ctx, method, episodePath(episode)+action, c.Token, nil)
	if err != nil {
		return consumer.Status{}, err
	}
	if r.status == http.StatusNotFound {
		return consumer.Status{}, fmt.Errorf("%w: %q", consumer.ErrUnknownEpisode, episode)
	}
	return decode[consumer.Status](r)
}

// Claim claims a slot's effect.
func (c *Client) Claim(ctx context.Context, command dispatch.Command, executor string) (dispatch.Effect, error) {
	query := url.Values{"operation": {command.Operation}, "resource": {command.Resource}, "executor": {executor}}
	r, err := c.do(ctx, http.MethodPost, slotPath(command.Slot, "claim", query), c.Token, command.Payload)
	if err != nil {
		return dispatch.Effect{}, err
	}
	if r.status != http.StatusOK {
		return dispatch.Effect{}, r.refusal()
	}
	claimed, err := decode[struct {
		wire.Slot
		Audience   string          `json:"audience"`
		Enforced   bool            `json:"enforced"`
		Transition wire.Transition `json:"transition"`
	}](r)
	command.Slot, command.Payload = claimed.Slot, bytes.Clone(command.Payload)
	return dispatch.Effect{Command: command, Audience: claimed.Audience, Transition: claimed.Transition, Enforced: claimed.Enforced}, err
}

// Report records how a claimed slot ended.
func (c *Client) Report(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
	return c.settle(ctx, "report", slot, ending)
}

// Resolve records an operator's finding.
func (c *Client) Resolve(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
	return c.settle(ctx, "resolve", slot, ending)
}

func (c *Client) settle(ctx context.Context, action string, slot wire.Slot, ending wire.Ending) error {
	r, err := c.do(ctx, http.MethodPost, slotPath(slot, action, url.Values{"ending": {string(ending)}}), c.Token, nil)
	switch {
	case err != nil || r.status == http.StatusOK:
		return err
	case action == "resolve" && r.noRoute():
		return r.unable()
	case r.status != http.StatusConflict:
		return r.unexpected("the status 200 or 409")
	}
	// A conflict's code is optional, so the episode tells which of the two it is.
	status, err := c.Status(ctx, slot.Episode)
	if err != nil && !errors.Is(err, consumer.ErrUnknownEpisode) {
		return err
	}
	for _, d := range status.Dispatches {
		if d.Visit == slot.Visit && d.Role == slot.Role {
			return dispatch.ErrSettled
		}
	}
	return dispatch.ErrNotDispatched
}

// Episodes lists every episode.
func (c *Client) Episodes(ctx context.Context) ([]consumer.Summary, error) {
	r, err := c.do(ctx, http.MethodGet, "/v1/episodes", c.Token, nil)
	if err != nil {
		return nil, err
	}
	return decode[[]consumer.Summary](r)
}

// Grants returns the snapshot in force.
func (c *Client) Grants(ctx context.Context) (*wire.Grants, error) {
	got, err := optional[struct {
		Audience string       `json:"audience"`
		Grants   *wire.Grants `json:"grants"`
	}](ctx, c, "/v1/grants")
	return cmp.Or(got.Grants, &wire.Grants{Audience: got.Audience}), err
}

// Series returns a series' latest standing plan, and how many of its episodes have opened.
func (c *Client) Series(ctx context.Context, name string) (plan *wire.Series, episodes int64, err error) {
	got, err := optional[struct {
		Episodes int64       `json:"episodes"`
		Series   wire.Series `json:"series"`
	}](ctx, c, "/v1/series/"+escape(name))
	return &got.Series, got.Episodes, err
}

// Checkpoint returns the envelope of a checkpoint.
func (c *Client) Checkpoint(ctx context.Context) ([]byte, error) {
	return optional[json.RawMessage](ctx, c, "/v1/checkpoint")
}

// optional reads a route that a service need not have.
func optional[T any](ctx context.Context, c *Client, path string) (value T, err error) {
	r, err := c.do(ctx, http.MethodGet, path, c.Token, nil)
	switch {
	case err != nil:
		return value, err
	case r.code() == "unknown_series":
		return value, consumer.ErrUnknownSeries
	case r.noRoute():
		return value, r.unable()
	}
	return decode[T](r)
}

// largeBody is the size from which the client waits to be told to send, so that it gets an early refusal whole.
const largeBody = 64 << 10

// Do sends any request, with a token unless that is empty, and returns the status and body of its answer.
func (c *Client) Do(ctx context.Context, method, path, token string, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if len(body) > largeBody {
		request.Header.Set("Expect", "100-continue")
	}
	response, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(response.Body, 4*wire.MaxPayload))
	}
	if err != nil {
		return 0, nil, fmt.Errorf("%s %s has %w: %w", method, path, ErrNoAnswer, err)
	}
	return response.StatusCode, answer, nil
}

func (c *Client) do(ctx context.Context, method, path, token string, body []byte) (reply, error) {
	status, answer, err := c.Do(ctx, method, path, token, body)
	return reply{method + " " + path, status, answer}, err
}
