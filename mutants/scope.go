package mutants

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// product lists the folders of the code that users run, each with all below it. The campaign mutates that code, and runs its tests.
var product = []string{
	"impl", "cmd/tacctl", "internal/gateway", "internal/archivefile", "internal/durable", "internal/folder", "internal/recovery", "internal/sqlitedb",
	"internal/exit", "internal/flags", "internal/jsonobject",
}

// noticedOnlyBy lists the mutants that any machine reaches, but that only a check notices which some machines
// cannot run: a property, or [onPostgres]. It holds starts of names. On such a machine they are not run, and on any other they must be noticed.
var noticedOnlyBy = map[string][]string{
	onPostgres: {
		"archive.Mend: folder.IsNode(dir) => false", "archive.recoverer.writeNotes: !r.onServer => true",
		"archive.recoverer.writeArchive: r.dir (2) => r.number", "archive.recoverer.conclude: !r.onServer => true",
		"archive.Migrate: dir (2) => url", "archive.Migrate: dir (3) => url", "archive.Migrate: dir (6) => url",
		"archive.Migrate: defer lock.Close() => at once", "archive.Migrate: folder.OwnsArchive(dir) => fails",
		"consumer.furnish: url (2) => dir", "consumer.openRemote: url => dir",
		"consumer.Store.Withheld: able => false", "consumer.Store.Withheld: err = log.Withheld(ctx)", "consumer.Store.Withheld: log.Withheld(ctx)",
		"consumer.Store.Release: able => false", "consumer.Store.Release: log.Release(ctx)", "consumer.Store.Release: err != nil (3)",
		"tacctl.rollForward: archive.Mend(", "tacctl.rollForward: err != nil => true",
		"tacctl.migrateCommand: archive.Migrate(", "tacctl.migrateCommand: database => dir", "tacctl.migrateCommand: err != nil => true",
	},
	"sync-before-answer": {
		"storage.diskFile.SyncName: err != nil => true",
		"durable.Rename: err != nil => true", "durable.build: err != nil (3) => true",
		"durable.MakeFolder: parent (2) => path", "durable.MakeFolder: err != nil => true",
	},
}

// onPostgres stands for the tests that need a server.
const onPostgres = "the tests on PostgreSQL"

// postgresLog is the package that does nothing without a server.
const postgresLog = "impl/storage/pglog"

func within(dir string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") })
}

// isMutated leaves out the packages that support tests, such as storagetest.
func isMutated(dir string) bool { return !strings.HasSuffix(path.Base(dir), "test") }

// productPatterns names the packages of the product that the tree has.
func (b *Builder) productPatterns() (patterns []string) {
	for _, dir := range product {
		if _, err := os.Stat(filepath.Join(b.root, dir)); err == nil {
			patterns = append(patterns, "./"+dir+"/...")
		}
	}
	return patterns
}
