package guard

import (
	"log"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/policy"
)

// ownFiles are those that no call may touch.
type ownFiles []ownFile

// ownFile is the store's folder, its archive or the policy, by one of its paths.
type ownFile struct{ what, path string }

func ownFilesOf(store, policyPath string) ownFiles {
	archive := policy.Resolve(filepath.Join(store, folder.Archive))
	own := ownFiles{{"store", store}, {"store", policy.Resolve(store)}, {"policy", policyPath}, {"policy", policy.Resolve(policyPath)},
		{"archive", archive}, {"archive", archive + storage.SegmentsSuffix}}
	if stores, err := storesFolder(); err == nil { // The keys of the user's other gateways are no less secret.
		own = append(own, ownFile{"store", policy.Resolve(stores)})
	}
	return slices.Compact(own)
}

func (files ownFiles) warn(logger *log.Logger, folder, how string) {
	if at := slices.IndexFunc(files, func(own ownFile) bool { return within(own.path, folder) }); at >= 0 {
		logger.Printf("warning: the %s lies inside %s, %s: calls that name it are refused, but keep it elsewhere", files[at].what, visible(folder), how)
	}
}

// within compares without regard to case, as some file systems do.
func within(path, folder string) bool {
	folder = strings.TrimSuffix(folder, "/")
	n := len(folder)
	return len(path) >= n && strings.EqualFold(path[:n], folder) && (len(path) == n || path[n] == '/')
}

// moving matches the names of tools and keys that take a folder away, or copy it to where it can be read.
var moving = regexp.MustCompile(`(?i)move|rename|delete|copy|link|zip|archive|^(source|src|from|old)|^(mv|rm|cp)$`)

// tooDeep is the finding for a path that cannot be followed, and so may lead to any file.
var tooDeep = policy.Finding{Kind: policy.Veto, Rule: "deep path", Detail: "a path leads into a folder that is too deep for its links to be followed"}

// touched returns a finding if the call names one of the files, may do so unseen, or would move a folder that holds one.
func (files ownFiles) touched(places policy.Places, call policy.Call) (found *policy.Finding) {
	for _, text := range slices.Concat(call.Texts, call.Joined()) {
		moves := text.IsPath() && (moving.MatchString(call.Tool) || moving.MatchString(text.Key))
		readings, deep := places.Readings(text.Value)
		for _, own := range files {
			names := func(path string) bool {
				return within(path, own.path) || moves && folder.Exists(own.path) && within(own.path, path)
			}
			if strings.Contains(text.Value, own.path+"/") || slices.ContainsFunc(readings, names) {
				return &policy.Finding{Kind: policy.Veto, Rule: policy.OwnFiles, Detail: "no call may touch the gateway's " + own.what}
			}
		}
		if deep { // A later string may still name one, and that keeps the call's content out of the log.
			found = &tooDeep
		}
	}
	return found
}
