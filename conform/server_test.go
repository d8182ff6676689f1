package conform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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
	"github.com/tac/tac/impl/wire"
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
	store, openErr := consumer.Open(dir)
	if errors.Is(openErr, consumer.ErrNoStore) {
		store, openErr = consumer.Create(dir, root, os.Getenv("TAC_AUDIENCE"))
	}
	token, tokenErr := os.ReadFile(filepath.Join(dir, "admin.token"))
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, openErr, tokenErr, listenErr); err != nil {
		return err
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
	case flaw == "wrong status" && status == http.StatusForbidden:
		return http.StatusBadRequest, answer
	}
	return status, answer
}
