package mcp

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/jsonobject"
)

// A call that waits for a person has a file under its fingerprint, by which its retry finds its slot. The file permits
// nothing: the store holds the call's bytes to the approval.

// callID is the slot's number and the start of its payload's digest, so that a mistyped one names no other call.
func callID(slot wire.Slot, digest wire.Digest) string {
	episode, _ := strconv.ParseInt(strings.TrimPrefix(slot.Episode, seriesName+"#"), 10, 64) // The gateway has named it.
	return fmt.Sprintf("%d-%s", episode*episodeVisits+int64(slot.Visit), digest[:6])
}

func slotOf(id string) wire.Slot {
	number, _, _ := strings.Cut(id, "-")
	n, _ := strconv.ParseUint(number, 10, 60) // The whole id is compared with that of the call in the slot.
	return slotNumbered(int64(n))
}

// waiting is the refusal of a call that a person may approve.
type waiting struct {
	slot     wire.Slot
	line     []byte
	findings []policy.Finding
	// fresh is false for a retry.
	fresh bool
}

func (w *waiting) id() string { return callID(w.slot, wire.Sum(w.line)) }

func (w *waiting) Error() string {
	return fmt.Sprintf("it waits for a person's approval, under the ID %s.%s Tell the user. Once they have approved it, "+
		"send the same call again; until then that changes nothing.", w.id(), w.reasons())
}

func (w *waiting) reasons() (text string) {
	for _, f := range w.findings {
		text += fmt.Sprintf(" The rule %q applies: %s.", f.Rule, strings.TrimRight(f.Detail, ". \n"))
	}
	return text
}

func (g *guard) waitingFile(call policy.Call) string {
	return filepath.Join(g.store.Dir(), waitingDir, hex.EncodeToString(call.Fingerprint[:]))
}

// putAside returns the *[waiting] refusal of a call that the gate has just withheld.
func (g *guard) putAside(slot wire.Slot, call policy.Call, line []byte, findings []policy.Finding) error {
	w, path := &waiting{slot, line, findings, true}, g.waitingFile(call)
	if err := errors.Join(durable.MakeFolder(filepath.Dir(path)), durable.Replace(path, func(file io.Writer) error {
		_, err := fmt.Fprintf(file, "%s\n%s", w.id(), line)
		return err
	})); err != nil {
		return fmt.Errorf("it could not be put aside for approval: %w", err)
	}
	g.logger.Printf("a call of %q waits: tacctl approve --store %q %s", call.Tool, g.store.Dir(), w.id())
	return w
}

// recall answers the retry of a call that was put aside. With neither work nor an error, the call is to be judged as new.
func (g *guard) recall(ctx context.Context, retry policy.Call, retryLine []byte) (*work, error) {
	if retry.Fault != nil {
		return nil, nil //nolint:nilerr // the policy refuses a faulty call
	}
	if err := checkNotDenied(ctx, g.store, retry); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(g.waitingFile(retry))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	id, line, _ := bytes.Cut(text, []byte("\n"))
	slot, call := slotOf(string(id)), policy.ParseCall(line)
	verdict, logged, verdictErr := verdictOn(ctx, g.store, string(id))
	if err := errors.Join(err, verdictErr, g.refresh(ctx)); err != nil {
		return nil, err
	}
	findings := g.foresee(call)
	switch {
	case !logged || call.Fingerprint != retry.Fingerprint:
		return nil, nil
	case verdict == wire.Deny: // It may have been submitted as an envelope, which leaves no note.
		return nil, denial(string(id))
	case !approvable(findings): // The policy, or where a path leads, has changed since.
		return nil, nil
	case verdict == wire.Approve:
		return g.runApproved(ctx, slot, call, line, retryLine, findings)
	}
	if earned, err := g.earned(ctx, call); err != nil || earned && len(findings) == 0 {
		return nil, errors.Join(err, g.forget(call))
	}
	return nil, &waiting{slot: slot, line: line, findings: findings}
}

func (g *guard) forget(call policy.Call) error { return os.RemoveAll(g.waitingFile(call)) }

// earned reports whether the agent's ceiling has reached the call's level by now.
func (g *guard) earned(ctx context.Context, call policy.Call) (bool, error) {
	_, episodes, err := g.store.Series(ctx, seriesName)
	if err != nil {
		return false, err
	}
	latest, err := g.store.Status(ctx, wire.EpisodeName(seriesName, episodes-1))
	return latest.Ledger[role].Ceiling >= g.policy.Load().Level(call.Tool), err
}

// runApproved claims the approved slot. The server gets the approved call, under the retry's id.
func (g *guard) runApproved(ctx context.Context, slot wire.Slot, call policy.Call, line, retry []byte, findings []policy.Finding) (*work, error) {
	if err := g.checkNotOpen(ctx, call, wire.Slot{}); err != nil {
		return nil, err
	}
	w, err := g.claim(ctx, slot, call, line, findings)
	refusal, refused := errors.AsType[*dispatch.Refusal](err)
	if refused && (refusal.Code == dispatch.Duplicate || refusal.Code == dispatch.Revoked) {
		return nil, g.forget(call) // The approval is spent.
	} else if err != nil {
		return nil, err
	}
	message := decode[jsonobject.Members](retry)
	params, delivery := maps.Clone(call.Params), decode[jsonobject.Members](message["params"])
	params["_meta"], params["task"] = delivery["_meta"], delivery["task"]
	w.line = requestLine(message["id"], call.Method, params.Encode())
	_ = g.forget(call) // The next retry finds the approval spent in any case.
	return w, nil
}
