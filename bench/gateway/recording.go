package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// recording compares the gateway with itself. Every request is masked, so each has an audit record,
// and a turn lasts until its last trace is stored.
func recording(b *bench) error {
	upstream, err := b.startRole("the mock", "mock")
	if err != nil {
		return err
	}
	bare, err := b.startGateway("the gateway", upstream.address, allThree, unrecorded...)
	if err != nil {
		return err
	}
	recorded, err := b.startGateway("the recording gateway", upstream.address, allThree)
	if err != nil {
		return err
	}
	without := &contender{label: "unrecorded", path: chatPath, server: bare}
	with := &contender{label: "traces and audit", path: chatPath, server: recorded}
	var (
		shares []float64
		sent   int64
	)
	for round := range *rounds + 1 {
		if _, err := without.takeTurn(connections, *seconds); err != nil {
			return err
		}
		began, cpu := time.Now(), with.cpu()
		n, err := with.takeTurn(connections, *seconds)
		if sent += n; err != nil {
			return err
		}
		if err := awaitRecord(recorded, sent); err != nil {
			return err
		}
		with.perSecond[round], with.cpuEach[round] = float64(n)/time.Since(began).Seconds(), (with.cpu()-cpu)/time.Duration(n)
		shares = append(shares, with.perSecond[round]/without.perSecond[round])
	}
	for _, c := range []*contender{without, with} { // the first round only warms up
		fmt.Printf("%-22s %7.0f requests/s  %5d µs of CPU each\n",
			c.label, quantile(c.perSecond[1:], 0.5), quantile(c.cpuEach[1:], 0.5).Microseconds())
	}
	fmt.Printf("Recording keeps %.0f%% of the throughput, drain included. All %d requests have a trace and an audit record.\n", 100*quantile(shares[1:], 0.5), sent)
	return nil
}

// awaitRecord waits until a server has stored a trace and an audit record of each request.
func awaitRecord(s *server, requests int64) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		page, err := metricsOf(s)
		if err != nil {
			return err
		}
		traces, audit, dropped := page.value("traces_written_total"), page.value("audit_records_written_total"), page.value("traces_dropped_total")
		if int64(min(traces, audit)) >= requests {
			return nil
		}
		if dropped > 0 || time.Now().After(deadline) {
			return fmt.Errorf("%d requests left %.0f traces and %.0f audit records; %.0f traces were dropped", requests, traces, audit, dropped)
		}
	}
}

type metrics string

func metricsOf(s *server) (metrics, error) {
	answer, err := http.Get("http://" + s.address + "/metrics")
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	page, err := io.ReadAll(answer.Body)
	return metrics(page), err
}

// value is 0 for a series that is missing.
func (m metrics) value(name string) (n float64) {
	_, rest, _ := strings.Cut(string(m), "\nhandrail_"+name+" ")
	_, _ = fmt.Sscan(rest, &n)
	return n
}
