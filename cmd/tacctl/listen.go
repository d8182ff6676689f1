package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"
)

// listenFlags says where and how a server listens.
type listenFlags struct{ address, cert, key string }

func (f *listenFlags) add(cmd *cobra.Command, address string) {
	cmd.Flags().StringVar(&f.address, "listen", address, "the address, `HOST:PORT`; port 0 takes a free one")
	cmd.Flags().StringVar(&f.cert, "tls-cert", "", "serve TLS with the PEM certificate in `FILE`")
	cmd.Flags().StringVar(&f.key, "tls-key", "", "the certificate's PEM key, in `FILE`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

// listen prints the address once connections are being taken.
func (f *listenFlags) listen(cmd *cobra.Command) (net.Listener, error) {
	var config *tls.Config
	if f.cert != "" {
		certificate, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, fmt.Errorf("reading the certificate: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return nil, err
	}
	if err := announce(cmd, listener.Addr().(*net.TCPAddr), config != nil); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	return listener, nil
}

// announce prints a server's URL, and warns if others can read what is sent to it.
func announce(cmd *cobra.Command, address *net.TCPAddr, withTLS bool) error {
	if withTLS {
		return say(cmd, "listening on https://%s", address)
	}
	if !address.IP.IsLoopback() {
		cmd.PrintErrln("tacctl: warning: beyond loopback and without TLS, tokens and payloads travel in the clear")
	}
	return say(cmd, "listening on http://%s", address)
}
