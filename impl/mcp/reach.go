package mcp

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/gateway/policy"
)

// reach keeps calls away from the gateway's own files.
type reach struct {
	policy.Places
	own    []ownFile
	logger *log.Logger
}

// ownFile is the store's folder, its archive or the policy, by one of its paths.
type ownFile struct{ what, path string }

func newReach(options Options, logger *log.Logger) *reach {
	r := &reach{Places: here(options.Server), own: ownFiles(options.Store, options.Policy), logger: logger}
	r.warn(r.Arguments, "which the server is given")
	return r
}

func ownFiles(store, policyPath string) []ownFile {
	archive := policy.Resolve(filepath.Join(store, "archive.jsonl"))
	own := []ownFile{{"store", store}, {"store", policy.Resolve(store)}, {"policy", policyPath}, {"policy", policy.Resolve(policyPath)},
		{"archive", archive}, {"archive", archive + storage.SegmentsSuffix}}
	if stores, err := Stores(); err == nil { // The keys of the user's other gateways are no less secret.
		own = append(own, ownFile{"store", policy.Resolve(stores)})
	}
	return slices.Compact(own)
}

func (r *reach) warn(folders []string, how string) {
	for _, folder := range folders {
		if at := slices.IndexFunc(r.own, func(own ownFile) bool { return within(own.path, policy.Resolve(folder)) }); at >= 0 {
			r.logger.Printf("warning: the %s lies inside %s, %s: calls that name it are refused, but keep it elsewhere",
				r.own[at].what, visible(folder), how)
		}
	}
}

// noteRoots takes in a result of the client's, if that lists its roots. A server may use them in place of its own folders.
func (r *reach) noteRoots(result json.RawMessage) {
	roots := decode[struct{ Roots []struct{ URI string } }](result).Roots
	if roots == nil {
		return
	}
	before := r.Roots
	r.Roots = nil
	for _, root := range roots {
		folder, _ := filepath.Abs(r.Expand(root.URI)) // Without a working folder, a relative root leads nowhere.
		r.Roots = append(r.Roots, folder)
	}
	if !slices.Equal(before, r.Roots) {
		r.warn(r.Roots, "which is one of the client's roots")
	}
}

// within compares without regard to case, as some file systems do.
func within(path, folder string) bool {
	folder = strings.TrimSuffix(folder, "/") + "/"
	return len(path)+1 >= len(folder) && strings.EqualFold((path + "/")[:len(folder)], folder)
}

// moving matches the names of tools and keys that take a folder away, or copy it to where it can be read.
var moving = regexp.MustCompile(`(?i)move|rename|delete|copy|link|zip|archive|^(source|src|from|old)|^(mv|rm|cp)$`)

// violation returns a finding if the call names one of the gateway's files, or would move a folder that holds one.
func (r *reach) violation(call policy.Call) *policy.Finding {
	for _, text := range call.Texts {
		moves := text.IsPath() && (moving.MatchString(call.Tool) || moving.MatchString(text.Key))
		readings := r.Readings(text.Value)
		for _, own := range r.own {
			names := func(path string) bool {
				return within(path, own.path) || moves && exists(own.path) && within(own.path, path)
			}
			if strings.Contains(text.Value, own.path+"/") || slices.ContainsFunc(readings, names) {
				return &policy.Finding{Kind: policy.Veto, Rule: "own files", Detail: "no call may touch the gateway's " + own.what}
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// setting resolves a call's paths, and makes the checks that hold under any policy, even in shadow.
func (r *reach) setting(p *policy.Policy, call policy.Call, tool policy.Tool, unaccepted *policy.Finding) policy.Setting {
	s := policy.Setting{Paths: r.Paths(call)}
	for _, finding := range []*policy.Finding{r.violation(call), unaccepted} {
		if finding != nil {
			s.Findings = append(s.Findings, *finding)
		}
	}
	if err := p.Mistyped(call, tool); err != nil {
		s.Findings = append(s.Findings, policy.Finding{Kind: policy.Veto, Rule: "argument types", Detail: err.Error()})
	}
	return s
}
