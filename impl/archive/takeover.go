package archive

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tac/tac/internal/folder"
)

// takeOver keeps every other store with these archives from giving out a claim that this store will give out too.
//
// An archive that this store links to gets it as its owner. Any other gets a reason to withhold claims, which binds the
// store that publishes there and each that is restored from there later. If that reason cannot be written, this store
// withholds instead.
//
// A store that is running looks for both after it has published an intent. So it either sees them and starts no effect,
// or has changed its archive by the time that this looks.
func (r *recoverer) takeOver() error {
	if r.Linked != "" {
		if err := folder.TakeArchive(r.dir); err != nil {
			return err
		}
	}
	for _, file := range r.files {
		if folder.RealPath(file.path) != folder.RealPath(r.path(folder.Archive)) {
			if err := folder.AddNote(file.path, folder.Withheld, r.handedOver()); err != nil {
				r.withhold(fmt.Sprintf("%s could be restored from again, since it could not be marked\n", file.path))
			}
		}
		now, _ := os.Stat(file.path) // One that is gone is not the same file.
		if !os.SameFile(file.info, now) || now.Size() != file.info.Size() {
			return errChanged
		}
	}
	return nil
}

// handedOver is the reason that an archive gets when this store leaves it behind. Its number tells this recovery from
// an earlier one into the same path.
func (r *recoverer) handedOver() string {
	dir, _ := filepath.Abs(r.dir) // The reason holds without a path too.
	return fmt.Sprintf("this archive was restored into %q (recovery %s), which may have given out claims since\n", dir, r.number)
}
