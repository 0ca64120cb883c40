package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/record"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/telemetry"
)

// operationFlags are serve's flags for all that surrounds the guards.
type operationFlags struct {
	database                     *databaseFlag
	policy                       access.Policy
	cert, key                    string
	noTraces, noAudit            bool
	traceAge, auditAge           period
	dialogAge                    period
	traceSize                    byteSize
	content, logLevel, logFormat *choice
}

func (o *operationFlags) add(cmd *cobra.Command) {
	o.database = addDatabaseFlag(cmd)
	o.traceAge, o.auditAge, o.traceSize = period(30*day), period(365*day), 2<<30
	f := cmd.Flags()
	f.BoolVar(&o.policy.AllowAnonymous, "allow-anonymous", false, "let in callers who have no key, even beyond loopback")
	f.StringSliceVar(&o.policy.Hosts, "allow-host", nil, "a further `name` that callers without a key may give in Host or Origin")
	f.StringVar(&o.cert, "tls-cert", "", "speak HTTPS, with the certificate in this PEM `file`")
	f.StringVar(&o.key, "tls-key", "", "the PEM `file` of the certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	f.BoolVar(&o.noTraces, "no-traces", false, "store no traces")
	f.BoolVar(&o.noAudit, "no-audit", false, "store no audit records")
	o.content = choiceFlag(cmd, "trace-content", "what text a trace keeps; clean removes personal data", string(record.Clean), string(record.Full), string(record.None))
	f.Var(&o.traceAge, "trace-max-age", "how long traces are kept; 0 is for ever")
	f.Var(&o.traceSize, "trace-max-size", "the most room that traces may take; 0 is no limit")
	f.Var(&o.auditAge, "audit-max-age", "how long audit records are kept; 0 is for ever")
	o.dialogAge = period(30 * day)
	f.Var(&o.dialogAge, "dialog-max-age", "how long the state of dialogs, and threads, are kept; 0 is for ever")
	o.logLevel = choiceFlag(cmd, "log-level", "the least that is logged; debug adds a line for each request", "info", "debug", "warn", "error")
	o.logFormat = choiceFlag(cmd, "log-format", "how the log is written", formatText, "json")
}

// operations is what a server needs beside its configs.
type operations struct {
	server.Options
	store *store.Store
	flags *operationFlags
}

func startOperations(ctx context.Context, cmd *cobra.Command, flags *operationFlags, networked bool) (_ *operations, err error) {
	o := &operations{flags: flags}
	o.Log = flags.logger(cmd)
	if flags.cert != "" || flags.key != "" {
		if o.TLS, err = server.LoadTLS(flags.cert, flags.key, o.Log); err != nil {
			return nil, err
		}
	}
	if o.Tracer, err = telemetry.NewTracer(ctx, o.Log); err != nil {
		return nil, err
	}
	if o.store, err = flags.database.open(ctx); err != nil {
		return nil, err
	}
	flags.policy.Networked = networked
	if o.Gate, err = access.NewGate(ctx, o.store, flags.policy); err != nil {
		return nil, errors.Join(err, o.store.Close())
	}
	go o.Gate.Watch(ctx)
	o.Recorder = record.New(o.store, record.Options{
		NoTraces: flags.noTraces, NoAudit: flags.noAudit, Content: record.Content(flags.content.value), Log: o.Log,
		Retention: store.Retention{
			TraceAge: time.Duration(flags.traceAge), TraceBytes: int64(flags.traceSize),
			AuditAge: time.Duration(flags.auditAge), DialogAge: time.Duration(flags.dialogAge),
		},
	})
	o.Metrics = telemetry.NewMetrics(o.Recorder)
	return o, nil
}

func (o *operationFlags) logger(cmd *cobra.Command) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(o.logLevel.value)) // the flag takes only slog's names
	options := &slog.HandlerOptions{Level: level}
	if o.logFormat.value == formatText {
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
}

// traceStore is nil if no traces are kept.
func (o *operations) traceStore() *store.Store {
	if o.flags.noTraces {
		return nil
	}
	return o.store
}

func (o *operations) url(listener net.Listener) string {
	if o.TLS != nil {
		return "https://" + listener.Addr().String()
	}
	return "http://" + listener.Addr().String()
}

// close writes and sends all that is waiting.
func (o *operations) close() {
	if counts := o.Recorder.Close(); counts.TracesWritten+counts.TracesDropped+counts.AuditWritten+counts.AuditFailed > 0 {
		o.Log.Info("the record is closed", "traces_written", counts.TracesWritten, "traces_dropped", counts.TracesDropped,
			"audit_written", counts.AuditWritten, "audit_failed", counts.AuditFailed)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := errors.Join(o.Tracer.Close(ctx), o.store.Close()); err != nil {
		o.Log.Warn("the server did not stop cleanly", "error", err)
	}
}
