package telemetry

import (
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/trace"
)

// Span is the span of one request. A nil one does nothing.
type Span struct {
	tracer oteltrace.Tracer
	span   oteltrace.Span
	// call is the id that the first call to the main model will have.
	call oteltrace.SpanID
}

// Start begins a request's span, below the caller's if there is one, and otherwise in a trace with
// Handrail's own id. It changes the request's traceparent to the one that should go upstream.
func (t *Tracer) Start(r *http.Request, own *trace.Trace) *Span {
	if t == nil {
		return nil
	}
	var w3c propagation.TraceContext
	id, _ := oteltrace.TraceIDFromHex(own.ID) // it has that form
	ctx := w3c.Extract(context.WithValue(context.Background(), traceIDKey{}, id), propagation.HeaderCarrier(r.Header))
	_, route, _ := strings.Cut(r.Pattern, " ")
	ctx, span := t.tracer.Start(ctx, r.Pattern, oteltrace.WithSpanKind(oteltrace.SpanKindServer), oteltrace.WithTimestamp(own.Start),
		oteltrace.WithAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", route)))
	s := &Span{tracer: t.tracer, span: span, call: newSpanID()}
	w3c.Inject(oteltrace.ContextWithSpanContext(ctx, span.SpanContext().WithSpanID(s.call)), propagation.HeaderCarrier(r.Header))
	return s
}

// End finishes the span, with one below it for each step. Reasons, errors and attributes can quote
// text, so they are left out, and the names that come from outside are cleaned.
func (s *Span) End(t *trace.Trace, rules scrub.Rules) {
	if s == nil || !s.span.IsRecording() {
		return
	}
	name := func(given string) string {
		const read, kept = 1024, 128
		cleaned := rules.Text(given[:min(len(given), read)])
		return strings.ToValidUTF8(cleaned[:min(len(cleaned), kept)], "")
	}
	parent, called := oteltrace.ContextWithSpan(context.Background(), s.span), false
	for i := range t.Steps {
		step, ctx, kind := &t.Steps[i], parent, oteltrace.SpanKindInternal
		var (
			title      string
			attributes []attribute.KeyValue
		)
		switch step.Kind {
		case trace.RailStep:
			title, attributes = "rail "+step.Name, railAttributes(step, name(step.Label))
		case trace.ModelStep:
			kind = oteltrace.SpanKindClient
			if title, attributes = describeCall(t, step, name(step.Model)); step.Name == "main" && !called {
				ctx, called = context.WithValue(ctx, spanIDKey{}, s.call), true
			}
		default:
			title = name(step.Name)
		}
		began := t.Start.Add(step.Offset)
		_, span := s.tracer.Start(ctx, title, oteltrace.WithSpanKind(kind), oteltrace.WithTimestamp(began), oteltrace.WithAttributes(attributes...))
		end(span, step.Error != "", began.Add(step.Duration))
	}
	s.span.SetAttributes(
		attribute.String("handrail.trace_id", t.ID), attribute.String("handrail.config", t.Config), attribute.String("handrail.status", string(t.Status)),
		attribute.String("handrail.rail", t.Rail), attribute.Bool("handrail.shadow", t.Shadow), attribute.Int("handrail.retries", t.Retries),
	)
	end(s.span, t.Status == trace.Failed, t.Start.Add(t.Duration))
}

func end(span oteltrace.Span, failed bool, at time.Time) {
	if failed {
		span.SetAttributes(attribute.String("error.type", "_OTHER"))
		span.SetStatus(codes.Error, "the cause is in Handrail's own trace")
	}
	span.End(oteltrace.WithTimestamp(at))
}

func railAttributes(step *trace.Step, label string) []attribute.KeyValue {
	attributes := []attribute.KeyValue{
		attribute.String("handrail.rail", step.Name), attribute.String("handrail.check", step.Check),
		attribute.String("handrail.stage", step.Stage), attribute.String("handrail.result", railResult(step)),
		attribute.String("gen_ai.evaluation.name", step.Name), attribute.Float64("gen_ai.evaluation.score.value", step.Score),
	}
	if label != "" {
		attributes = append(attributes, attribute.String("gen_ai.evaluation.score.label", label))
	}
	return attributes
}

// describeCall follows OpenTelemetry's GenAI conventions. The provider named is the one whose
// protocol the caller spoke, as the conventions allow of a proxy.
func describeCall(t *trace.Trace, step *trace.Step, model string) (title string, attributes []attribute.KeyValue) {
	operation, provider := "chat", "openai"
	switch {
	case step.Name != "main":
	case t.Protocol == "messages":
		provider = "anthropic"
	case t.Protocol == "completions":
		operation = "text_completion"
	case t.Protocol == "embeddings":
		operation = "embeddings"
	}
	return strings.TrimSpace(operation + " " + model), []attribute.KeyValue{
		attribute.String("gen_ai.operation.name", operation), attribute.String("gen_ai.provider.name", provider),
		attribute.String("gen_ai.request.model", model), attribute.String("handrail.model_type", step.Name),
		attribute.Int("gen_ai.usage.input_tokens", step.Usage.Input), attribute.Int("gen_ai.usage.output_tokens", step.Usage.Output),
	}
}
