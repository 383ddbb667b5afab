package api

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/windrow-project/windrow"
)

func TestServesTLSAndDrains(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	lender := httptest.NewTLSServer(nil) // of a certificate, and of a client that trusts it
	defer lender.Close()
	address := Address{Listen: "127.0.0.1:0", CertFile: filepath.Join(dir, "cert"), KeyFile: filepath.Join(dir, "key")}
	key := must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))
	err := errors.Join(os.WriteFile(address.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600),
		os.WriteFile(address.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	listener, url, openErr := address.Open()
	if err != nil || openErr != nil {
		t.Fatal(err, openErr)
	}
	ctx, shutDown := context.WithCancel(t.Context())
	served := make(chan error)
	go func() {
		served <- New(Options{Host: f.host, Log: slog.New(slog.DiscardHandler)}).Serve(ctx, listener, time.Hour)
	}()
	health := func() int {
		response := must(lender.Client().Get(url + "/healthz"))
		defer response.Body.Close()
		return response.StatusCode
	}
	if status := health(); status != http.StatusOK {
		t.Errorf("health is %d", status)
	}

	job := &windrow.ShardJob{Count: 1, Dir: dir, Command: []string{"sh", "-c", "until [ -e go ]; do sleep 0.02; done"}}
	instance := must(must(f.host.Client(ctx, "default")).Submit(ctx, windrow.Request{Shard: job}))
	for shutDown(); health() != http.StatusServiceUnavailable; {
		time.Sleep(time.Millisecond)
	}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "go"), nil, 0o600), <-served); err != nil {
		t.Fatal(err)
	}
	if state := must(instance.Status(t.Context())).State; state != windrow.Success {
		t.Errorf("the shutdown left the instance %s", state)
	}
}
