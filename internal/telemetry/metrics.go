// Package telemetry shows the gateway's work to Prometheus and OpenTelemetry. Both are fed from
// the [trace.Trace] of each request, and neither is given any of its text.
package telemetry

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/handrail-llm/handrail/internal/record"
	"github.com/handrail-llm/handrail/trace"
)

// Metrics are one server's. Their labels take only values from the program or the configs, so that
// no caller can add series.
type Metrics struct {
	registry *prometheus.Registry

	responses, requests, railResults, modelCalls, tokens, retries, reloads *prometheus.CounterVec
	requestTime, railTime, modelTime                                       *prometheus.HistogramVec
	configOK                                                               prometheus.Gauge
}

// NewMetrics returns a server's metrics, with those of its recorder unless that is nil.
func NewMetrics(recorder *record.Recorder) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	own := promauto.With(prometheus.WrapRegistererWithPrefix("handrail_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return own.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{.0001, .00025, .001, .0025, .01, .025, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 180}
		return own.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	m := &Metrics{
		registry:    registry,
		responses:   counter("http_responses_total", "HTTP responses, refusals included.", "route", "code"),
		requests:    counter("requests_total", "Guarded requests by outcome. In shadow mode it is what would have happened.", "config", "status"),
		requestTime: seconds("request_duration_seconds", "Time of a guarded request, to the end of its answer.", "config"),
		railResults: counter("rail_results_total", "Requests that a rail read, by what it did: pass, error or an action.", "config", "stage", "rail", "result"),
		railTime:    seconds("rail_duration_seconds", "Time that a rail took on one request.", "config", "stage", "rail"),
		modelCalls:  counter("model_calls_total", "Calls to the config's models, by result: ok or error.", "config", "model_type", "result"),
		modelTime:   seconds("model_duration_seconds", "Time of a call to a model.", "config", "model_type"),
		tokens:      counter("tokens_total", "Tokens that models reported.", "config", "model_type", "direction"),
		retries:     counter("retries_total", "Times that a rail had the model answer again.", "config"),
		reloads:     counter("config_reloads_total", "Reloads of the configs, by result: ok or error.", "result"),
		configOK:    own.NewGauge(prometheus.GaugeOpts{Name: "config_last_reload_successful", Help: "1 if every config loaded, the last time that they were read."}),
	}
	m.reloads.WithLabelValues(result(true)) // so that the first of each shows as a rise
	m.reloads.WithLabelValues(result(false))
	if recorder != nil {
		describeRecorder(own, recorder)
	}
	return m
}

func describeRecorder(own promauto.Factory, r *record.Recorder) {
	counter := func(name, help string, read func() int64) {
		own.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge := func(name, help string, read func() float64) {
		own.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	counter("traces_written_total", "Traces stored.", func() int64 { return r.Counts().TracesWritten })
	counter("traces_dropped_total", "Traces lost, since the database failed or fell behind.", func() int64 { return r.Counts().TracesDropped })
	counter("audit_records_written_total", "Audit records stored.", func() int64 { return r.Counts().AuditWritten })
	counter("audit_records_failed_total", "Audit records that could not be stored.", func() int64 { return r.Counts().AuditFailed })
	gauge("traces_waiting", "Traces that have yet to be stored.", func() float64 { return float64(r.Counts().TracesWaiting) })
	gauge("traces_stored_bytes", "Estimated room that stored traces take.", func() float64 { return float64(r.Counts().TraceBytes) })
	gauge("store_up", "1 if the database is taking writes.", func() float64 { return oneIf(r.Err() == nil) })
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// CountResponse counts an HTTP response. route is the pattern that the request matched.
func (m *Metrics) CountResponse(route string, status int) {
	m.responses.WithLabelValues(route, strconv.Itoa(status)).Inc()
}

// CountTrace counts a request that has ended.
func (m *Metrics) CountTrace(t *trace.Trace) {
	config := strings.ToValidUTF8(t.Config, "?") // a folder's name need not be UTF-8, but a label must
	m.requests.WithLabelValues(config, string(t.Status)).Inc()
	m.requestTime.WithLabelValues(config).Observe(t.Duration.Seconds())
	if t.Retries > 0 {
		m.retries.WithLabelValues(config).Add(float64(t.Retries))
	}
	for i := range t.Steps {
		switch s := &t.Steps[i]; s.Kind {
		case trace.RailStep:
			m.railResults.WithLabelValues(config, s.Stage, s.Name, railResult(s)).Inc()
			m.railTime.WithLabelValues(config, s.Stage, s.Name).Observe(s.Duration.Seconds())
		case trace.ModelStep:
			m.modelCalls.WithLabelValues(config, s.Name, result(s.Error == "")).Inc()
			m.modelTime.WithLabelValues(config, s.Name).Observe(s.Duration.Seconds())
			m.tokens.WithLabelValues(config, s.Name, "input").Add(float64(max(s.Usage.Input, 0)))
			m.tokens.WithLabelValues(config, s.Name, "output").Add(float64(max(s.Usage.Output, 0)))
		}
	}
}

// NoteConfigs says whether every config loaded. reload is false for the first time.
func (m *Metrics) NoteConfigs(ok, reload bool) {
	if m.configOK.Set(oneIf(ok)); reload {
		m.reloads.WithLabelValues(result(ok)).Inc()
	}
}

func railResult(s *trace.Step) string {
	switch {
	case s.Error != "":
		return "error"
	case s.Action != "":
		return s.Action
	}
	return "pass"
}

func result(ok bool) string {
	if ok {
		return "ok"
	}
	return "error"
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
