package postgres

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
)

// Fate is what a [Proxy] does with what a client sends.
type Fate int

// The fates.
const (
	Pass       Fate = iota
	LoseAsk         // the connection is cut, and the server never sees it
	LoseAnswer      // the server acts on it, and the connection is cut before its answer
	Ignore          // the server never sees it, and the connection stays open
)

// Proxy forwards connections on loopback to one server.
type Proxy struct {
	// URL is the server's, by way of the proxy.
	URL string
	// Trips counts how often a client has spoken after an answer.
	Trips atomic.Int64

	judge    atomic.Pointer[func(sent []byte) Fate]
	listener net.Listener
	closed   chan struct{}
	running  sync.WaitGroup
}

// NewProxy returns a proxy that passes everything.
func NewProxy(address string) (*Proxy, error) {
	config, err := pgconn.ParseConfig(address)
	if err != nil {
		return nil, err
	}
	through, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	p := &Proxy{closed: make(chan struct{})}
	if p.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	query := through.Query()
	query.Set("sslmode", "disable")
	through.Host, through.RawQuery = p.listener.Addr().String(), query.Encode()
	p.URL = through.String()
	p.Judge(func([]byte) Fate { return Pass })
	p.running.Go(func() {
		for client, err := p.listener.Accept(); err == nil; client, err = p.listener.Accept() {
			p.running.Go(func() { p.forward(client, config) })
		}
	})
	return p, nil
}

// Judge has each piece that a client sends from now on meet the fate that judge gives.
func (p *Proxy) Judge(judge func(sent []byte) Fate) { p.judge.Store(&judge) }

// Once has the next piece with that text in it meet a fate, calls then, and lets all that follows meet another.
func (p *Proxy) Once(text string, fate, afterwards Fate, then func()) {
	p.Judge(func(sent []byte) Fate {
		if !bytes.Contains(sent, []byte(text)) {
			return Pass
		}
		p.Judge(func([]byte) Fate { return afterwards })
		then()
		return fate
	})
}

func (p *Proxy) forward(client net.Conn, config *pgconn.Config) {
	defer client.Close()
	server, err := net.Dial(pgconn.NetworkAddress(config.Host, config.Port))
	if err != nil {
		return
	}
	defer server.Close()
	var answered, doomed atomic.Bool
	ended := make(chan struct{}, 2)
	p.running.Go(func() {
		pump(server, ended, func(answer []byte) bool {
			if answered.Store(true); doomed.Load() {
				return !bytes.Contains(answer, []byte("Z\x00\x00\x00\x05")) // ReadyForQuery ends the answer.
			}
			_, err := client.Write(answer)
			return err == nil
		})
	})
	p.running.Go(func() {
		pump(client, ended, func(sent []byte) bool {
			if answered.Swap(false) {
				p.Trips.Add(1)
			}
			fate := (*p.judge.Load())(sent)
			if fate == LoseAsk || fate == Ignore {
				return fate == Ignore
			}
			doomed.CompareAndSwap(false, fate == LoseAnswer)
			_, err := server.Write(sent)
			return err == nil
		})
	})
	select {
	case <-ended:
	case <-p.closed:
	}
}

// pump reads from a connection for as long as take returns true.
func pump(from net.Conn, ended chan<- struct{}, take func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for n, err := from.Read(buffer); err == nil && take(buffer[:n]); {
		n, err = from.Read(buffer)
	}
	ended <- struct{}{}
}

// Close cuts every connection.
func (p *Proxy) Close() error {
	err := p.listener.Close()
	close(p.closed)
	p.running.Wait()
	return err
}
