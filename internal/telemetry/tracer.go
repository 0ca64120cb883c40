package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/handrail-llm/handrail/internal/scrub"
)

// Tracer sends spans to an OpenTelemetry collector. A nil one does nothing.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   oteltrace.Tracer
}

// NewTracer returns the tracer that the standard OTEL_ variables ask for, or nil if they ask for none.
func NewTracer(ctx context.Context, log *slog.Logger) (*Tracer, error) {
	exporter, err := newExporter(ctx)
	if exporter == nil || err != nil {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		log.Warn("spans could not be sent", "error", scrub.Rules{KeepPersonal: true}.Text(err.Error()))
	}))
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "handrail")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service), sdk.WithIDGenerator(chosenIDs{}))
	return &Tracer{provider, provider.Tracer("github.com/handrail-llm/handrail")}, nil
}

func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch kind := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && setting("ENDPOINT") == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; Handrail takes otlp or none", kind)
	}
	switch protocol := setting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("the OTLP protocol is %q; set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or grpc", protocol)
	}
}

// Close sends the spans that are waiting.
func (t *Tracer) Close(ctx context.Context) error {
	if t == nil {
		return nil
	}
	return t.provider.Shutdown(ctx)
}

// chosenIDs takes a span's ids from its context, where they were chosen beforehand. The span of a
// model call is made after the call, but its id has gone upstream in traceparent.
type chosenIDs struct{}

type (
	traceIDKey struct{}
	spanIDKey  struct{}
)

func (c chosenIDs) NewIDs(ctx context.Context) (oteltrace.TraceID, oteltrace.SpanID) {
	id, _ := ctx.Value(traceIDKey{}).(oteltrace.TraceID) // only [Tracer.Start] begins a trace
	return id, c.NewSpanID(ctx, id)
}

func (chosenIDs) NewSpanID(ctx context.Context, _ oteltrace.TraceID) oteltrace.SpanID {
	if id, ok := ctx.Value(spanIDKey{}).(oteltrace.SpanID); ok {
		return id
	}
	return newSpanID()
}

func newSpanID() (id oteltrace.SpanID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
}
