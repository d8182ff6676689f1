package service

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
	"syscall"
)

// maxStrangers is the most connections that may be open without having shown a token.
const maxStrangers = 4096

// strangers bounds those connections, so that they can use up neither memory nor file descriptors. To make
// room it closes the one that has gone longest without beginning or ending a request. Its client sends again.
type strangers struct {
	limit int

	mu     sync.Mutex
	order  list.List // of net.Conn, the next to be closed first
	places map[net.Conn]*list.Element
}

// newStrangers leaves half of the process's file descriptors to the store and to callers with a token.
func newStrangers() *strangers {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // It fails only for a wrong argument.
	return &strangers{limit: int(min(files.Cur/2, maxStrangers)), places: map[net.Conn]*list.Element{}}
}

type connectionKey struct{}

// arrive takes in a new connection, and puts it into the context of its requests.
func (s *strangers) arrive(ctx context.Context, conn net.Conn) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.order.Len() >= s.limit {
		oldest := s.order.Front().Value.(net.Conn)
		s.forget(oldest)
		go oldest.Close() // closing TLS can wait for the peer
	}
	s.places[conn] = s.order.PushBack(conn)
	return context.WithValue(ctx, connectionKey{}, conn)
}

// follow is told when a connection begins a request, ends one or closes.
func (s *strangers) follow(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if state == http.StateClosed {
		s.forget(conn)
	} else if place := s.places[conn]; place != nil {
		s.order.MoveToBack(place)
	}
}

// vouch exempts the connection of a request that has shown a token.
func (s *strangers) vouch(r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(r.Context().Value(connectionKey{}).(net.Conn))
}

func (s *strangers) forget(conn net.Conn) {
	if place := s.places[conn]; place != nil {
		s.order.Remove(place)
		delete(s.places, conn)
	}
}
