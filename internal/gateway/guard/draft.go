package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/kylelemons/godebug/diff"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/child"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// Draft is a policy file that an operator wants to check, try or put in force.
type Draft struct {
	store          *consumer.Store
	text           []byte         // the file's bytes, which are read only once
	draft, inForce *policy.Policy // inForce is nil without a store, or where its log lacks the text
	version        int64          // of the standing plan that the draft was compared with
	otherWindow    error
	offering       offering
	site           *site
	approver       *wire.PublicKey // is set if the store's approver.key is a new one
}

// ReadDraft reads a policy, by default the one in the store's folder. The tools are those that a gateway on the store
// last saw or, if a server's command is given, those that it lists now. Either the store or the command may be nil.
func ReadDraft(ctx context.Context, s *consumer.Store, file string, server []string, diagnostics io.Writer) (d *Draft, err error) {
	d = &Draft{store: s, site: &site{Places: here(server)}}
	if s != nil {
		file = cmp.Or(file, filepath.Join(s.Dir(), folder.Policy))
	}
	if d.text, err = os.ReadFile(file); err != nil {
		return nil, err
	}
	if d.draft, err = policy.Parse(d.text); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	switch {
	case len(server) > 0:
		d.offering = newOffering(server)
		d.offering.Tools, err = child.Discover(ctx, server, diagnostics)
	case s != nil:
		if offered := readOffering(s.Dir()); offered.Digest != "" { // Check says so if the tools are needed.
			d.offering, d.site.Places = offered, offered.Places
		}
	}
	if err != nil || s == nil {
		return d, err
	}
	dir, dirErr := filepath.Abs(s.Dir())
	path, pathErr := filepath.Abs(file)
	series, _, err := s.Series(ctx, calls.Series)
	if d.site.own = ownFilesOf(dir, path); errors.Is(err, consumer.ErrUnknownSeries) {
		return d, nil
	}
	if err := errors.Join(dirErr, pathErr, err); err != nil {
		return nil, err
	}
	d.version, d.otherWindow = series.Version, checkWindow(series, d.draft)
	if d.inForce, err = policyWith(ctx, s, series.PolicyDigest); series.Controller.Earn != "approved" {
		d.draft = d.draft.With(nil)
		return d, nil //nolint:nilerr // a store of format 1 has no text, and needs none
	}
	if err != nil {
		return nil, err
	}
	d.draft = d.offering.pin(d.draft)
	return d, withBook(ctx, s, func(b *book) (err error) {
		d.approver, err = b.newApproverKey(ctx)
		return err
	})
}

// ErrNoTools is the error for checking a policy without knowing the server's tools.
var ErrNoTools = errors.New("the server's tools are not known: start the gateway with a client, or give the server's command after --")

// Check compares the draft with the store's window and the tools' definitions, and names each fault.
func (d *Draft) Check() ([]string, error) {
	if d.otherWindow != nil {
		return []string{d.otherWindow.Error()}, nil //nolint:nilerr // it is one of the faults
	}
	if d.offering.Digest == "" {
		return nil, ErrNoTools
	}
	problems := d.draft.Check(d.offering.Tools)
	if d.inForce != nil {
		problems = append(problems, d.inForce.Demoted(d.draft)...)
	}
	return problems, nil
}

// Changes says, safely for a terminal, what [Draft.Apply] would change. Each definition that it would accept is shown whole.
func (d *Draft) Changes() (changes []string) {
	if d.inForce == nil {
		return []string{"the policy in force is not on record, so this one replaces it whole"}
	}
	for line := range strings.Lines(diff.Diff(string(d.inForce.With(nil).Text), string(d.draft.With(nil).Text))) {
		if sign, text := line[0], strings.TrimSuffix(line[1:], "\n"); sign != ' ' {
			changes = append(changes, fmt.Sprintf("%c %s", sign, visible(text)))
		}
	}
	if !d.draft.Supervised() {
		return changes
	}
	if d.approver != nil {
		changes = append(changes, fmt.Sprintf("grants the new %s.key to the approver %s, and revokes the former key", folder.ApproverKey, firstApprover))
	}
	if d.draft.Pinned.Server != d.inForce.Pinned.Server {
		changes = append(changes, visible(fmt.Sprintf("accepts another server: %q", d.offering.Server)))
	}
	if d.draft.Pinned.Whole && !d.inForce.Pinned.Whole {
		changes = append(changes, "pins all of each tool's definition")
	}
	for _, tool := range d.offering.Tools {
		if pin := d.draft.Pinned.Tools[tool.Name]; pin != "" && pin != d.inForce.Pinned.Tools[tool.Name] {
			changes = append(changes, fmt.Sprintf("accepts the tool %s at level %d", visible(string(rpc.Encode(tool))), *d.draft.Tools[tool.Name]))
		}
	}
	return changes
}

// Apply signs the draft and puts it in force, also for the gateways that are running. A nil root stands for root.key in
// the store's folder.
func (d *Draft) Apply(ctx context.Context, root *wire.PrivateKey) (err error) {
	if d.draft.Supervised() && d.offering.Digest == "" {
		return ErrNoTools
	}
	plan, err := nextPlan(ctx, d.store, d.draft, nil)
	switch {
	case err != nil:
		return err
	case plan == nil:
	case plan.Version == 1:
		return errors.New("the store has had no call, so its gateway will take the file as it is")
	case plan.Version != d.version+1:
		return errors.New("a policy was signed after this one had been compared with the store's, so nothing was signed now: apply it again")
	}
	if d.approver != nil {
		err = AddApprover(ctx, d.store, root, firstApprover, d.approver)
	}
	if err != nil || plan == nil {
		return err
	}
	if err := signPlan(ctx, d.store, root, plan, d.draft); err != nil {
		return err
	}
	return d.replaceOwnFile()
}

// replaceOwnFile copies the draft over the store's policy file, so that nobody signs the former policy again by
// mistake. A file that has edits of its own is left alone.
func (d *Draft) replaceOwnFile() error {
	own := filepath.Join(d.store.Dir(), folder.Policy)
	former, _ := policy.Read(own) // One that cannot be read is not the former policy.
	if former == nil || d.inForce == nil || former.With(nil).Digest != d.inForce.With(nil).Digest {
		return nil
	}
	return replaceFile(own, d.text)
}

// PolicyInForce returns the text that the root has signed, from the store's log.
func PolicyInForce(ctx context.Context, s *consumer.Store) ([]byte, error) {
	p, err := policyInForce(ctx, s)
	if err != nil {
		return nil, err
	}
	return p.Text, nil
}
