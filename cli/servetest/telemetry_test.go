//go:build linux

package servetest

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	callersTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan  = "00f067aa0ba902b7"
	traceparent  = "00-" + callersTrace + "-" + callersSpan + "-01"
)

func TestSpans(t *testing.T) {
	s := newSite(t)
	exports := make(chan []byte, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exports <- body
	}))
	defer receiver.Close()
	s.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + receiver.URL}
	p := s.serve()
	p.wants(200, p.chat("a teapot for ann@example.com", "Traceparent", traceparent))
	own := p.wants(200, p.chat("zebra")).traceID
	p.stop()

	spans := map[string]*otlp.Span{}
	for len(exports) > 0 {
		var export collector.ExportTraceServiceRequest
		body := <-exports
		s.lacks(string(body), "teapot", "example.com", "zebra")
		s.must(proto.Unmarshal(body, &export))
		for _, span := range export.ResourceSpans[0].ScopeSpans[0].Spans {
			spans[hex.EncodeToString(span.TraceId)+" "+span.Name] = span
		}
	}
	root, call := spans[callersTrace+" POST /v1/chat/completions"], spans[callersTrace+" chat small"]
	if root == nil || call == nil || spans[callersTrace+" rail pii"] == nil || spans[own+" rail pattern"] == nil {
		t.Fatalf("the spans are %v", spans)
	}
	if hex.EncodeToString(root.ParentSpanId) != callersSpan || string(call.ParentSpanId) != string(root.SpanId) {
		t.Errorf("the parents are wrong: %v and %v", root, call)
	}
	s.has(call.String(), "gen_ai.operation.name", "gen_ai.request.model", "gen_ai.usage.output_tokens")
	s.has(s.model.Requests()[0].Header.Get("Traceparent"), fmt.Sprintf("00-%s-%x-01", callersTrace, call.SpanId))
}

func TestMetricsAndNoSpansByDefault(t *testing.T) {
	p := newSite(t).serve()
	p.wants(200, p.chat("ann@example.com wrote", "Traceparent", traceparent))
	p.wants(200, p.chat("zebra"))
	p.wants(404, p.call("/made-up", ""))
	p.has(p.model.Requests()[0].Header.Get("Traceparent"), traceparent)
	id := `config="` + filepath.Base(p.config) + `"`
	for _, line := range []string{
		`requests_total{` + id + `,status="blocked"} 1`,
		`rail_results_total{` + id + `,rail="pii",result="mask",stage="input"} 1`,
		`rail_duration_seconds_count{` + id + `,rail="pattern",stage="input"} 2`,
		`tokens_total{` + id + `,direction="output",model_type="main"} 2`,
		`http_responses_total{code="404",route="unknown"} 1`,
		`audit_records_written_total 2`,
	} {
		p.eventually("the metrics have "+line, func() bool { return p.hasMetric(line) })
	}
}
