package policy

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// realFolder returns a new folder whose path has no links. It does not use Resolve, so that a fault there cannot make a test
// write elsewhere.
func realFolder(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func TestLinksAndAccentsAreFoundOnTheRealDisk(t *testing.T) {
	dir := realFolder(t)
	require.NoError(t, os.MkdirAll(dir+"/a/deep", 0o700))
	require.NoError(t, os.WriteFile(dir+"/file", nil, 0o600))
	require.NoError(t, os.Symlink("a/deep", dir+"/out"))
	require.NoError(t, os.Symlink(dir+"/.env", dir+"/caf\u00e9"))
	require.Equal(t, dir+"/a/new/file", Resolve(dir+"/out/../new/file"))

	resolved := Places{Working: dir}.Resolve(callWith(t, `{"guesses":["file","absent","file/below","out","cafe\u0301"]}`))
	require.Equal(t, []string{dir + "/a/deep", dir + "/file"}, resolved.Files)
	require.Contains(t, resolved.Paths, dir+"/.env")
}

func TestALinkThatLeadsNowhereIsAnEntryOfItsFolder(t *testing.T) {
	dir := realFolder(t)
	require.NoError(t, os.Symlink("absent", dir+"/link"))
	require.Contains(t, Places{Arguments: []string{dir + "/w"}, Working: dir}.Resolve(callOn(t, "link")).Paths, dir+"/absent")
}

func TestAPathIsReadAsWrittenAtEachLinkAndWhereItEnds(t *testing.T) {
	places := placesWith("/w/dotfiles/aws", "/w/.aws -> dotfiles/aws", "/w/innocent -> .aws/config", "/w/up -> ../etc", "/w/far -> /var/near", "/var/near -> /etc")
	requireReadings(t, places, map[string]string{
		".aws/credentials": "/w/.aws/credentials /w/dotfiles/aws/credentials",
		"innocent":         "/w/innocent /w/.aws/config /w/dotfiles/aws/config",
		"up/new/file":      "/w/up/new/file /etc/new/file",
		"far/x":            "/w/far/x /var/near/x /etc/x",
	})
}

func TestNoMoreThan64LinksAreFollowed(t *testing.T) {
	var chain []string
	for i := range 66 {
		chain = append(chain, fmt.Sprintf("/%d -> %d", i, i+1))
	}
	require.Equal(t, []string{"/64"}, placesWith(chain...).Resolve(callOn(t, "/0")).Files)
	requireReadings(t, placesWith("/w/loop -> loop"), map[string]string{"loop/x": "/w/loop/x"})
}

func TestLinksAreNotFollowedPastTheLongestPath(t *testing.T) {
	d := disk{memoryWith("/link -> target")}
	detour := func(length int) string { return "/" + strings.Repeat("x", length-1) + "/../link" }
	require.Equal(t, "/target", d.follow(detour(4095)).end)
	require.Equal(t, "/link", d.follow(detour(4096)).end)
	require.Contains(t, Places{files: d}.Resolve(callOn(t, detour(4096))).Paths, "/target", "a server may take out the dots first")
}

func isTooDeep(places Places, call Call) bool {
	return slices.ContainsFunc(slices.Concat(call.Texts, call.Joined()), func(text Text) bool {
		_, deep := places.Readings(text.Value)
		return deep
	})
}

func TestANameIsTooDeepIfItCouldExistAndTheSystemCannotBeAskedAboutIt(t *testing.T) {
	folder := "/" + strings.Repeat("d", unix.PathMax-12)
	places := placesWith(folder)
	for name, want := range map[string]bool{
		"123456789": false, "1234567890": true, strings.Repeat("\u00e9", 255): true, strings.Repeat("n", 256): false, "absent/1234567890": false,
	} {
		_, tooDeep := places.Readings(folder + "/" + name)
		require.Equal(t, want, tooDeep, name)
	}
	places.Roots = []string{folder, "/shallow"}
	_, tooDeep := places.Readings("1234567890")
	require.True(t, tooDeep, "one reading is enough")
	require.True(t, isTooDeep(places, callWith(t, fmt.Sprintf(`{"paths":[%q,"/short"]}`, folder+"/1234567890"))), "one path is enough")
}

func TestAccentsAreReadAsTheFolderSpellsThemAndComposed(t *testing.T) {
	requireReadings(t, placesWith("/w/a", "/w/caf\u00e9 -> .env", "/w/ne\u0301e/a", "/w/\u00e0", "/w/a\u0300"), map[string]string{
		"cafe\u0301":  "/w/cafe\u0301 /w/caf\u00e9 /w/.env",
		"n\u00e9e/x":  "/w/n\u00e9e/x /w/ne\u0301e/x",
		"new\u0301":   "/w/new\u0301 /w/ne\u1e83",
		"CAF\u00c9":   "/w/CAF\u00c9",
		"\u00e0":      "/w/\u00e0",
		"ne\u0301e/a": "/w/ne\u0301e/a /w/n\u00e9e/a",
	})
}

func TestAFolderIsNotListedForNamesWithOneSpelling(t *testing.T) {
	files := memoryWith("/w/Docs/2026/caf\u00e9")
	requireReadings(t, Places{files: files}, map[string]string{
		"/w/Docs/2026/caf\u00e9": "/w/Docs/2026/caf\u00e9", "/w/Docs/New~\x7f": "/w/Docs/New~\x7f", "/w/docs/2026": "/w/docs/2026",
	})
	require.Zero(t, files.listings)
}

func TestRepeatedSlashesCostNoLookAtTheDisk(t *testing.T) {
	files := memoryWith("/link -> target")
	require.Equal(t, "/target", disk{files}.follow(strings.Repeat("/", 5000)+"link").end)
	require.Less(t, files.looks, 100)
}

func ignoringCase(entries ...string) Places {
	files := memoryWith(entries...)
	files.ignoresCase = true
	return Places{files: files}
}

func TestWhereCaseIsIgnoredAPathIsReadAsTheFolderSpellsIt(t *testing.T) {
	requireReadings(t, ignoringCase("/Private/A", "/Private/Notes/x", "/Private/Caf\u00e9", "/UPPER/x"), map[string]string{
		"/pRIVATE/NOTES/x":     "/pRIVATE/NOTES/x /Private/Notes/x",
		"/PRIVATE/x":           "/PRIVATE/x /Private/x",
		"/upper/x":             "/upper/x /UPPER/x",
		"/Private/CAF\u00c9/x": "/Private/CAF\u00c9/x /Private/Caf\u00e9/x",
	})
}

func TestWhereCaseIsIgnoredTheLastAndNewNamesAreReadInLowerCase(t *testing.T) {
	requireReadings(t, ignoringCase("/Private/Notes", "/Private/2026/x", "/UPPER"), map[string]string{
		"/Private/Notes":        "/Private/Notes /Private/notes",
		"/Private/.ENV":         "/Private/.ENV /Private/.env",
		"/Private/New/.ENV":     "/Private/New/.ENV /Private/new/.env",
		"/Private/2026/.ENV":    "/Private/2026/.ENV /Private/2026/.env",
		"/UPPER/.ENV":           "/UPPER/.ENV /UPPER/.env",
		"/Private/Notes/\u00c9": "/Private/Notes/\u00c9 /Private/Notes/\u00e9",
	})
}

func TestWhereCaseIsIgnoredALinksTargetIsReadInLowerCase(t *testing.T) {
	requireReadings(t, ignoringCase("/Private/far -> /New/.ENV", "/Private/near -> New/.ENV", "/top -> New/.ENV"), map[string]string{
		"/Private/far":  "/Private/far /New/.ENV /new/.env",
		"/Private/NEAR": "/Private/NEAR /Private/near /Private/New/.ENV /Private/new/.env",
		"/top":          "/top /New/.ENV /new/.env",
	})
}

func TestWhereCaseIsIgnoredAnOverlongPathGetsNoStrayReading(t *testing.T) {
	requireReadings(t, ignoringCase("/Private/Notes"), map[string]string{
		"/Private/Notes/" + strings.Repeat("x", 4096) + "/../../a": "/Private/a",
	})
}

func TestWhereCaseMattersAPathIsReadOnlyInItsOwn(t *testing.T) {
	requireReadings(t, placesWith("/w/Makefile", "/w/both", "/w/BOTH", "/2026"), map[string]string{
		"Makefile": "/w/Makefile", "makefile": "/w/makefile", "BOTH": "/w/BOTH", "both/New": "/w/both/New", "/New": "/New", "/2026/New": "/2026/New",
	})
}

func TestEveryLinkOnThePathIsFollowed(t *testing.T) {
	places := placesWith("/w/a -> one", "/w/one/b -> /two", "/two/c -> ../three/deep", "/three/deep/d -> ../../w/a/end", "/w/dots -> a/b/../x")
	requireReadings(t, places, map[string]string{
		"a/b/c/d": "/w/a/b/c/d /w/one/b/c/d /two/c/d /three/deep/d /w/a/end /w/one/end",
		"a/b/..":  "/w/a /w/one /",
	})
	require.Equal(t, []string{"/x"}, places.Resolve(callOn(t, "dots")).Files)
}

func TestAccentsAreMatchedInEveryNameAndLookalikesAreNot(t *testing.T) {
	requireReadings(t, placesWith("/w/e\u0301/a\u0300/o\u0302", "/w/file -> /secret"), map[string]string{
		"\u00e9/\u00e0/\u00f4": "/w/\u00e9/\u00e0/\u00f4 /w/e\u0301/a\u0300/o\u0302",
		"\ufb01le":             "/w/\ufb01le",
	})
}

func TestPathsEndWhereTheSystemSaysTheyDo(t *testing.T) {
	dir, random := realFolder(t), rand.New(rand.NewPCG(1, 2))
	require.NoError(t, os.MkdirAll(dir+"/a/.b/c d", 0o700))
	for link, target := range map[string]string{
		"self": ".", "in": "a/.b/", "a/up": "..", "a/.b/far": dir + "/a", "a/.b/c d/~": "../far/up/in", "a/ x ": ".b/c d", "a/.b/self": "../ x ",
	} {
		require.NoError(t, os.Symlink(target, dir+"/"+link))
	}
	for range 60 {
		path, end := dir, dir
		for range 9 {
			names := append(host{}.list(end), ".", "")
			if end != dir {
				names = append(names, "..")
			}
			path += "/" + names[random.IntN(len(names))]
			var err error
			end, err = filepath.EvalSymlinks(path)
			require.NoError(t, err)
		}
		require.Equal(t, end+"/new", Resolve(path+"/new"), path)
		require.Contains(t, Places{}.Resolve(callOn(t, path)).Paths, end, path)
	}
}

func TestAnyEntryOfALargeFolderIsFoundByItsOtherAccents(t *testing.T) {
	dir := realFolder(t)
	for _, name := range numbered("/%d", 300) {
		require.NoError(t, os.Symlink("x", dir+name))
	}
	require.NoError(t, os.Mkdir(dir+"/z-e\u0301", 0o700))
	for _, name := range []string{".e\u0301", "ze\u0301", "z-e\u0301/a"} {
		require.NoError(t, os.Symlink(dir+"/secret", dir+"/"+name))
		require.Contains(t, Places{}.Resolve(callOn(t, dir+"/"+strings.Replace(name, "e\u0301", "\u00e9", 1))).Paths, dir+"/secret", name)
	}
}

func TestAPathIsTooDeepWhereverItStandsAndHoweverItGoesOn(t *testing.T) {
	folder := "/" + strings.Repeat("d", unix.PathMax-12)
	places := placesWith(folder, "/w/link -> "+folder)
	for _, call := range []Call{
		callOn(t, "link/1234567890"), callOn(t, "link/1234567890/../../w/a"), callOn(t, "file:///w/link/1234567890"),
		callWith(t, `{"a":"link/1234567890"}`), callWith(t, `{"dir":"link","names":["a","1234567890","z"]}`),
		laterRound(t, `{"path":"a"}`, `{"paths":["link/1234567890","z"]}`),
	} {
		require.True(t, isTooDeep(places, call), "%s", call.Arguments)
	}
}
