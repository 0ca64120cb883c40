package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// certificateInterval is how old a certificate may be before its files are read again.
const certificateInterval = time.Second

// LoadTLS returns the settings for a certificate and its key, both in PEM files. Once the files
// hold a new pair, as when it is renewed, new connections get that.
func LoadTLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("load the certificate %s and its key: %w", certFile, err)
	}
	var (
		mu      sync.Mutex
		current = &first
		read    = time.Now()
		failing bool
	)
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > certificateInterval {
			pair, err := tls.LoadX509KeyPair(certFile, keyFile)
			if err == nil {
				current = &pair
			} else if !failing {
				log.Error("the certificate cannot be read again, so the old one stays in use", "error", err)
			}
			read, failing = time.Now(), err != nil
		}
		return current, nil
	}}, nil
}
