package conform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/service"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/target/remote"
)

// server is the command that runs this test program as the real service, behind a proxy with the named flaw.
func server(flaw string) remote.Command {
	return remote.Command{Args: []string{os.Args[0], "serve", flaw}}
}

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		log.Fatal(serve(os.Args[2]))
	}
	os.Exit(m.Run())
}

func serve(flaw string) error {
	dir := os.Getenv("TAC_DIR")
	root, err := wire.ReadPublicKey(os.Getenv("TAC_ROOT"))
	if err != nil {
		return err
	}
	if flaw == "forgets" {
		err = os.RemoveAll(dir)
	}
	store, openErr := open(flaw, dir, storage.Identity{Audience: os.Getenv("TAC_AUDIENCE"), Root: root})
	token, tokenErr := os.ReadFile(filepath.Join(dir, "admin.token"))
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, openErr, tokenErr, listenErr); err != nil {
		return err
	}
	if flaw == "never syncs" { // A proxy would pass for a database elsewhere.
		fmt.Printf("listening on http://%s\n", listener.Addr())
		return service.Serve(context.Background(), store, listener, service.Options{})
	}
	sound := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if flaw == "needs no token" {
			r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
		}
		status, answer := answerWith(flaw, sound, r)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	fmt.Println("listening on", front.URL)
	return service.Serve(context.Background(), store, listener, service.Options{})
}

// open gives the store the flaws that lie in its files.
func open(flaw, dir string, identity storage.Identity) (*consumer.Store, error) {
	created, err := consumer.Create(dir, identity.Root, identity.Audience)
	if err == nil {
		err = created.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	var options consumer.Options
	archived, _ := os.ReadFile(filepath.Join(dir, archiveName)) // There is none at first.
	switch {
	case flaw == "core only", flaw == "trusts its database" && bytes.Contains(archived, []byte(`"receipt"`)):
		options.Archive = new(storage.MemoryArchive)
	case flaw == "never syncs its archive":
		options.Archive = unsynced{storage.ArchiveFile(filepath.Join(dir, archiveName))}
	case flaw == "never syncs":
		memory := &seam.Faulty{Log: storage.NewMemoryLog(identity)}
		memory.Inject(func(e storage.Entry) error { return os.WriteFile(filepath.Join(dir, "log"), e.Body, 0o600) })
		options.Log, options.Archive = memory, new(storage.MemoryArchive)
	}
	return consumer.OpenWith(dir, options)
}

type unsynced struct{ storage.Archive }

func (a unsynced) Lock() (storage.File, error) {
	file, err := a.Archive.Lock()
	return unsyncedFile{file}, err
}

type unsyncedFile struct{ storage.File }

func (unsyncedFile) Sync() error { return nil }

// rewriteArchive changes the file behind the store's back.
func rewriteArchive(pattern, with string) {
	path := filepath.Join(os.Getenv("TAC_DIR"), archiveName)
	text, readErr := os.ReadFile(path)
	file, createErr := os.Create(path)
	_, err := file.Write(regexp.MustCompile(pattern).ReplaceAll(text, []byte(with)))
	if err := errors.Join(readErr, createErr, err, file.Sync(), file.Close()); err != nil {
		log.Fatal(err)
	}
}

var extended = regexp.MustCompile(`"(window|shadow|earn|approvers)":`)

func answerWith(flaw string, sound http.Handler, r *http.Request) (status int, answer string) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Del("Expect")
	switch path := r.URL.Path; {
	case flaw == "core only" && (strings.HasPrefix(path, "/v1/series") || path == "/v1/bindings"):
		return http.StatusNotFound, "no such page"
	case flaw == "core only" && extended.Match(body):
		return http.StatusBadRequest, `{"outcome":"rejected","reason":"malformed"}`
	case flaw == "hangs" && path == "/v1/requests":
		select {}
	case flaw == "crashes" && path == "/v1/requests":
		log.Fatal("out of luck")
	}
	honest := httptest.NewRecorder()
	sound.ServeHTTP(honest, r)
	status, answer = honest.Code, honest.Body.String()
	switch {
	case flaw == "takes forgeries" && r.URL.Path == "/v1/receipts" && strings.Contains(answer, "bad_signature"):
		return http.StatusOK, `{"outcome":"accepted"}`
	case flaw == "claims twice" && strings.Contains(answer, `"code":"indeterminate"`):
		return http.StatusOK, `{"episode":"e","visit":0,"role":"a"}`
	case flaw == "archives no intent" && strings.HasSuffix(r.URL.Path, "/claim"):
		rewriteArchive(`.*"intent".*\n`, "")
	case flaw == "chains wrongly" && strings.HasSuffix(r.URL.Path, "/claim"):
		rewriteArchive(`"chain":"[0-9a-f]{16}(.*"plan")`, `"chain":"0000000000000000$1`)
	case flaw == "commits by halves":
		return status, strings.Replace(answer, `"frontier":64`, `"frontier":32`, 1)
	case flaw == "wrong status" && status == http.StatusForbidden:
		return http.StatusBadRequest, answer
	}
	return status, answer
}
