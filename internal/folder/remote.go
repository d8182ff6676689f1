package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/durable"
)

// remoteFormat is the version of the file [Remote].
const remoteFormat = 1

// remote is that file. It has the whole identity, so that an archive is enough to make a lost database again.
type remote struct {
	Format    int    `json:"format"`
	URL       string `json:"url"`
	Audience  string `json:"audience"`
	LogFormat int64  `json:"log_format"`
	Root      string `json:"root"`
}

// IsNode reports whether the store in dir has its log on a server.
func IsNode(dir string) bool { return Exists(filepath.Join(dir, Remote)) }

// Exists reports whether a file or a link has this name, or may have it.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// WriteRemote makes dir a node of the log at url.
func WriteRemote(dir, url string, identity storage.Identity) error {
	root, rootErr := identity.Root.PEM()
	text, err := json.MarshalIndent(remote{remoteFormat, url, identity.Audience, identity.Format, string(root)}, "", "  ")
	if err := errors.Join(rootErr, err); err != nil {
		return err
	}
	return durable.Write(filepath.Join(dir, Remote), append(text, '\n'))
}

// ReadRemote returns what [WriteRemote] was given.
func ReadRemote(dir string) (url string, identity storage.Identity, err error) {
	path := filepath.Join(dir, Remote)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", identity, err
	}
	var r remote
	if err := json.Unmarshal(text, &r); err != nil {
		return "", identity, fmt.Errorf("%s: %w", path, err)
	}
	if r.Format > remoteFormat {
		return "", identity, fmt.Errorf("%w: %s has format %d", storage.ErrNewer, path, r.Format)
	}
	root, err := wire.ParsePublicKey([]byte(r.Root))
	if err != nil {
		return "", identity, fmt.Errorf("%s: root: %w", path, err)
	}
	return r.URL, storage.Identity{Audience: r.Audience, Root: root, Format: r.LogFormat}, nil
}
