package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Serve answers on the listener until ctx ends. It then takes no more requests, and gives those
// that are open the drain time to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener, drain time.Duration) error {
	server := &http.Server{
		Handler: s, TLSConfig: s.options.TLS, ReadHeaderTimeout: s.options.Patience, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if s.options.TLS != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	s.options.Log.Info("stopping once the open requests have finished", "limit", drain)
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drain)
	defer cancel()
	if server.Shutdown(draining) == nil {
		if s.awaitTraced(draining); s.open.Load() == 0 {
			return nil
		}
	}
	s.stopMonitoring()
	_ = server.Close() // the requests that it cuts off are the fault to report
	moment, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	s.awaitTraced(moment)
	return fmt.Errorf("requests or their async rails were still open after %s, and were cut off; raise --drain to wait longer", drain)
}
