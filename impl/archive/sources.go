package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/recovery"
)

// The methods in this file find a recovery's sources, and add them to its survey.

// sourceFile is an archive's file, as it was before it was read.
type sourceFile struct {
	path   string
	info   fs.FileInfo
	export bool
}

// addArchives adds the archives that the caller has named, each of which must exist. A store's folder stands for its archive.
func (r *recoverer) addArchives() error {
	for _, path := range slices.DeleteFunc(append([]string{r.from.Archive}, r.from.Others...), func(path string) bool { return path == "" }) {
		if inside := filepath.Join(path, folder.Archive); folder.Exists(inside) {
			path = inside
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = r.addPruneFolder(path)
		} else {
			err = r.addArchive(path)
		}
		if err != nil {
			return err
		}
		isExport := func(f sourceFile) bool { return f.export && f.path == path }
		if slices.ContainsFunc(r.files, isExport) && !r.from.TrustExport && !r.from.AcceptLoss {
			return ErrExport
		}
	}
	return nil
}

func (r *recoverer) addPruneFolder(path string) error {
	segments, err := r.addSegments(pruneFolder{storage.ArchiveFile(path)})
	if err == nil && len(segments) == 0 {
		return fmt.Errorf("the folder %s has neither %s nor a segment of this store", path, folder.Archive)
	}
	return err
}

// addStoreArchive adds the archive in the store's folder.
func (r *recoverer) addStoreArchive() error { return r.addArchive(r.path(folder.Archive)) }

// addFormerArchive adds the archive that the backup's store linked to. That may since have been retired, so by itself
// it cannot show where the log ends. While it is out of reach, nothing shows that the named one is the latest.
func (r *recoverer) addFormerArchive() error {
	link, err := os.ReadFile(filepath.Join(r.from.Backup, linkFile))
	if r.from.Backup == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r.former = string(link)
	if !folder.Exists(r.former) {
		r.withhold(fmt.Sprintf("the backup's store published to %s, which may have later records and was not found\n", r.former))
	}
	alone := len(r.files) == 0
	if err = r.addArchive(r.former); alone {
		r.endings = nil
	}
	return err
}

// addArchive adds an archive's file, unless that is lost, and its segments. If claims were withheld there, they stay so.
// If it is in a store's folder, at either end of a link, that folder knows how far it went.
func (r *recoverer) addArchive(path string) (err error) {
	archive, target := storage.ArchiveFile(path), folder.RealPath(path)
	for _, name := range []string{path, target} {
		dir := filepath.Dir(name)
		if last := folder.LastPublished(dir); last > 0 && filepath.Base(name) == folder.Archive {
			r.floors = append(r.floors, recovery.Floor{Name: filepath.Join(dir, folder.Published), Sequence: last, Soft: true})
		}
		r.ofNode = r.ofNode || folder.IsNode(dir) || folder.Exists(name+folder.Migrated)
	}
	if r.segments[target] != nil { // It has been read under another name.
		return r.inherit(path)
	}
	if info, err := os.Stat(archive.Name()); !errors.Is(err, fs.ErrNotExist) {
		file, openErr := archive.Open()
		if err := cmp.Or(err, openErr); err != nil {
			return err
		}
		r.open = append(r.open, file)
		end, err := r.addFile(path, file, r.from.TrustExport)
		if err != nil {
			return err
		}
		r.Unfinished, r.files = r.Unfinished+end.unfinished, append(r.files, sourceFile{path, info, end.export})
	}
	r.segments[target], err = r.addSegments(archive)
	return cmp.Or(err, r.inherit(path))
}

// inherit takes over an archive's reasons to withhold claims, but for the one that a killed run of this restore has left there.
func (r *recoverer) inherit(archive string) error {
	reasons, err := folder.ReadNote(archive, folder.Withheld)
	r.withhold(strings.ReplaceAll(reasons, r.handedOver(), ""))
	return err
}

// addDatabase adds the store's SQLite file. Of one that does not open, it adds the rows that can still be read.
// SQLite changes a file when it opens it, so this opens a copy.
func (r *recoverer) addDatabase() error {
	source := recovery.Source{Name: r.path(folder.Database), Role: recovery.Database}
	scratch := scratchFolder(r.path(surveyFolder))
	r.open = append(r.open, scratch)
	copied := filepath.Join(string(scratch), scratchCopy)
	if err := inTurn(scratch.Close, // A repair that was killed may have left it.
		func() error { return os.Mkdir(string(scratch), 0o700) },
		func() error { return copyFile(source.Name, copied, syscall.EIO) },
		func() error { return copyFile(source.Name+"-wal", copied+"-wal", nil) }, // With zeros in it, it would seem to end there.
	); err != nil {
		return err
	}
	log, err := sqlitelog.Open(copied)
	if errors.Is(err, storage.ErrNewer) {
		return err
	}
	if r.unopened = err; log == nil {
		return r.add(source, r.readAround(peek(source.Name), archivefile.Start))
	}
	r.open, r.identity.Root = append(r.open, log), cmp.Or(r.identity.Root, log.Identity().Root)
	head, err := log.Head(r.ctx)
	source.Current = err == nil
	r.From, r.Repaired.DatabaseRead = head.Sequence, source.Current
	return r.add(source, r.readAround(log.Records, head))
}

// surveyFolder holds that copy.
const surveyFolder = folder.Database + ".survey"

// scratchCopy is the name of a copy that has a scratch folder to itself.
const scratchCopy = "copy"

// scratchFolder is a folder that is removed when it is closed.
type scratchFolder string

func (f scratchFolder) Close() error { return os.RemoveAll(string(f)) }

// copyFile copies a file, if there is one. A page whose read fails with tolerated is left as zeros, and so counts as damaged.
func copyFile(from, to string, tolerated error) error {
	file, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(copyPages(copied, file, info.Size(), tolerated), copied.Close())
}

const pageBytes = 4096

func copyPages(to io.Writer, from io.ReaderAt, size int64, tolerated error) error {
	for at := int64(0); at < size; at += pageBytes {
		page := make([]byte, min(pageBytes, size-at))
		if _, err := from.ReadAt(page, at); err != nil && !errors.Is(err, tolerated) {
			return err
		}
		if _, err := to.Write(page); err != nil {
			return err
		}
	}
	return nil
}

// addBackup adds the backup, if there is one, with its last record as a floor. Given the root's key, it adds what can be read
// of a backup that does not open.
func (r *recoverer) addBackup() error {
	if r.from.Backup == "" {
		return nil
	}
	path := filepath.Join(r.from.Backup, backupFile)
	identity, head, err := sqlitelog.Peek(access.Key{}, path)
	if err != nil && (r.identity.Root == nil || !errors.Is(err, storage.ErrDamaged)) {
		return fmt.Errorf("opening the backup: %w", err)
	}
	if !r.Repaired.DatabaseRead {
		r.From = head.Sequence
	}
	r.identity.Root = cmp.Or(r.identity.Root, identity.Root)
	err = r.add(recovery.Source{Name: "the backup"}, r.readAround(peek(path), head))
	if rows := r.sources[len(r.sources)-1].Records; rows[len(rows)-1].Parent == recovery.None {
		head.Chain = wire.Chain{} // It does not fit the record before it, so only its number counts.
	}
	r.addFloor("the backup", head)
	return cmp.Or(err, r.inherit(filepath.Join(r.from.Backup, folder.Archive)))
}
