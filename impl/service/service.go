// Package service serves a store over HTTP. openapi.yaml describes the routes.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/internal/folder"
)

// The limits that apply unless Options says otherwise.
const (
	DefaultQueueBytes = 128 << 20
	DefaultTimeout    = time.Minute
)

const (
	publishEvery  = time.Second
	shutdownGrace = 10 * time.Second
)

// Options tunes a service. The zero value has the default limits and logs nothing.
type Options struct {
	// QueueBytes bounds the large bodies that are being read or waiting for their commit. Small ones
	// have a quarter as much again to themselves, so that slow uploads cannot crowd them out. Another
	// quarter is kept for callers with a token.
	QueueBytes int64
	// Timeout bounds the reading of a request.
	Timeout time.Duration
	Logger  *slog.Logger
}

type service struct {
	store           *consumer.Store
	dispatcher      *dispatch.Dispatcher
	admin, executor string // tokens
	queue           *queue
	metrics         *metrics
	strangers       *strangers
	logger          *slog.Logger
}

// Serve answers on listener until ctx ends. Then it finishes the requests under way, and publishes and
// seals the archive. For TLS, give it a tls.NewListener. It refuses a store that is behind its own archive.
func Serve(ctx context.Context, s *consumer.Store, listener net.Listener, options Options) (err error) {
	defer listener.Close()
	v, err := newService(s, options)
	if err != nil {
		return err
	}
	if err := v.dispatcher.Publish(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.dispatcher.Close()) }()
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	server := &http.Server{
		Handler: v, MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(v.logger.Handler(), slog.LevelWarn),
		ConnContext: v.strangers.arrive, ConnState: v.strangers.follow,
		ReadHeaderTimeout: min(timeout, 10*time.Second), ReadTimeout: timeout, WriteTimeout: timeout + 10*time.Minute, IdleTimeout: 2 * timeout,
	}
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { v.maintain(ctx) })
	background.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		// Close cuts off what has outlasted the grace, none of which was acknowledged.
		_ = server.Shutdown(grace)
		_ = server.Close()
	})
	err = server.Serve(listener)
	stop()
	background.Wait()
	if !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := v.dispatcher.Seal(grace); err != nil {
		v.logger.Warn("the archive was not sealed, so the next start has more to read", "error", err)
	}
	return nil
}

func newService(s *consumer.Store, options Options) (*service, error) {
	if options.QueueBytes < 0 || options.Timeout < 0 {
		return nil, errors.New("the queue's size and the time limit cannot be negative")
	}
	admin, adminErr := readToken(s, folder.AdminToken)
	executor, executorErr := readToken(s, folder.ExecutorToken)
	q := newQueue(cmp.Or(options.QueueBytes, DefaultQueueBytes))
	return &service{
		store: s, dispatcher: dispatch.New(s), admin: admin, executor: executor, queue: q, metrics: newMetrics(q),
		strangers: newStrangers(), logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
	}, errors.Join(adminErr, executorErr)
}

func readToken(s *consumer.Store, name string) (string, error) {
	path := filepath.Join(s.Dir(), name)
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return token, err
}

// maintain reads the archive for the first claim, and then keeps it published and sealed.
func (v *service) maintain(ctx context.Context) {
	failing := false
	report := func(err error) {
		if err != nil && !failing && ctx.Err() == nil {
			v.logger.Error("the archive is not being kept up", "error", err)
		}
		failing = err != nil
	}
	report(v.dispatcher.CatchUp(ctx))
	v.dispatcher.Maintain(ctx, publishEvery, report)
}
