package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Address says where a server listens, and what keeps its traffic private.
type Address struct {
	Listen            string // host:port
	CertFile, KeyFile string
	BehindProxy       bool // something in front of it provides TLS
}

// Secure reports whether clients come by HTTPS.
func (a Address) Secure() bool { return a.CertFile != "" || a.BehindProxy }

// Open starts listening, and returns the URL. It refuses to take keys over a network in the clear.
func (a Address) Open() (_ net.Listener, url string, err error) {
	address, err := net.ResolveTCPAddr("tcp", a.Listen)
	if err != nil {
		return nil, "", fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:8080: %w", err)
	}
	if !address.IP.IsLoopback() && !a.Secure() {
		return nil, "", fmt.Errorf("%s is open to other machines, so it needs --tls-cert and --tls-key, or --behind-proxy if a proxy provides TLS", a.Listen)
	}
	var certificate tls.Certificate
	if a.CertFile != "" {
		if certificate, err = tls.LoadX509KeyPair(a.CertFile, a.KeyFile); err != nil {
			return nil, "", fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%w (--listen chooses another address)", err)
	}
	host, _, _ := net.SplitHostPort(a.Listen)
	if host == "" || address.IP.IsUnspecified() {
		host = "localhost"
	}
	host = net.JoinHostPort(host, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	if a.CertFile == "" {
		return listener, "http://" + host, nil
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}), "https://" + host, nil
}

// Serve answers requests until ctx ends. It then refuses new work, and gives what is running up to
// patience to finish, while clients go on watching it.
func (s *Server) Serve(ctx context.Context, listener net.Listener, patience time.Duration) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("draining", "for_up_to", patience.String())
	s.draining.Store(true)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	s.Host.Drain(ctx)
	lastAnswers, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := server.Shutdown(lastAnswers); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
