package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/console"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/record"
	"github.com/handrail-llm/handrail/internal/reload"
	"github.com/handrail-llm/handrail/internal/server"
)

type serveFlags struct {
	config, defaultID, upstream, host string
	port                              int
	shadow                            bool
	timeout, drain                    time.Duration
	maxBody                           int64
	operationFlags
}

func newServe(options Options) *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway. Give its address to an OpenAI or Anthropic client as the base URL,
and the client's traffic is guarded.`,
		Example: `  handrail serve
  handrail serve --upstream http://localhost:11434/v1
  handrail serve --config guardrails --shadow`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, options, &flags) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.config, "config", "", "a config, or a folder of them (default: the built-in policy)")
	f.StringVar(&flags.defaultID, "default-config-id", os.Getenv("DEFAULT_CONFIG_ID"), "in a folder of configs, the one for requests that name none")
	f.StringVar(&flags.upstream, "upstream", "", "the main model's base URL, such as http://localhost:11434/v1")
	f.StringVar(&flags.host, "host", "127.0.0.1", "the address to listen on")
	f.IntVar(&flags.port, "port", 8000, "the port to listen on; 0 picks a free one")
	f.BoolVar(&flags.shadow, "shadow", false, "record what the rails would do, and change nothing")
	f.DurationVar(&flags.timeout, "timeout", provider.DefaultTimeout, "how long a model may stay silent, unless the config says")
	f.DurationVar(&flags.drain, "drain", 5*time.Minute, "how long open requests may take to finish after SIGTERM")
	f.Int64Var(&flags.maxBody, "max-body", server.DefaultMaxBody, "the largest request, in bytes")
	flags.add(cmd)
	return cmd
}

func serve(cmd *cobra.Command, options Options, flags *serveFlags) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP) // at once, since one that came sooner would end the process
	defer signal.Stop(hangups)
	paceCollector()

	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(flags.host, strconv.Itoa(flags.port)))
	if err != nil {
		return fmt.Errorf("%w; choose another --port or --host", err)
	}
	ops, err := startOperations(ctx, cmd, &flags.operationFlags, !address.IP.IsLoopback())
	if err != nil {
		return err
	}
	defer ops.close()

	builder, err := assemble.NewBuilder(models.Options{Progress: downloadBar(cmd)}, options.Checks)
	if err != nil {
		return err
	}
	builder.Upstream, builder.Shadow, builder.Timeout = flags.upstream, flags.shadow, flags.timeout
	builder.Log, builder.Dialogs = ops.Log, ops.store
	if os.Getenv(assemble.MaskKeyVariable) == "" {
		if builder.MaskKey, err = ops.store.MaskKey(ctx); err != nil {
			return unfinished(fmt.Errorf("read the mask key in %s: %w", ops.store, err))
		}
	}
	configs := &reload.Loader{
		Builder: builder, Path: flags.config, DefaultID: flags.defaultID, Log: ops.Log, Metrics: ops.Metrics,
		Prepare: func(set *assemble.Set) error {
			for _, app := range set.Apps {
				app.Model = record.Overlap(app.Model)
			}
			return refuseLoop(set, address)
		},
	}
	if err := configs.Load(ctx); err != nil {
		return err
	}
	defer func() {
		ops.Recorder.Close() // first, since it cleans traces with the configs' own checks
		configs.Current().Close()
	}()

	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another --port or --host", err)
	}
	defer listener.Close()
	ops.MaxBody = flags.maxBody
	ops.Console = console.New(console.Options{Builder: builder, Configs: configs.Current, Store: ops.traceStore(), Runs: ops.store})
	gateway := server.New(configs.Current(), ops.Options)
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { configs.Watch(watching, hangups, gateway.Use) })
	defer watcher.Wait()
	defer stopWatching()

	if url := ops.url(listener); flags.logFormat.value == formatText {
		greet(cmd.ErrOrStderr(), url, configs.Current(), flags.shadow, ops)
	} else {
		ops.Log.Info("Handrail is listening on "+url, "url", url, "configs", configs.Current().IDs(), "database", ops.store.String(), "shadow", flags.shadow)
	}
	return unfinished(gateway.Serve(ctx, listener, flags.drain))
}

// refuseLoop catches a shell in which OPENAI_BASE_URL was set for the application.
func refuseLoop(configs *assemble.Set, own *net.TCPAddr) error {
	for _, app := range configs.Apps {
		for _, connection := range app.Upstream.Connections {
			if base := connection.BaseURL; assemble.IsLoopback(base.Hostname()) && base.Port() == strconv.Itoa(own.Port) {
				return fmt.Errorf("the upstream %s is this gateway itself; give the model's address with --upstream, "+
					"and set OPENAI_BASE_URL or ANTHROPIC_BASE_URL only for your application", base.Redacted())
			}
		}
	}
	return nil
}

func greet(w io.Writer, address string, configs *assemble.Set, shadow bool, ops *operations) {
	say(w, "Handrail is listening on %s", address)
	root := address
	if shadow {
		say(w, "Shadow mode: the rails only record what they would do.")
	}
	if configs.Default == "" {
		say(w, "\n  Configs   %s", strings.Join(configs.IDs(), ", "))
		address += "/c/" + configs.IDs()[0]
	} else {
		app := configs.Apps[configs.Default]
		say(w, "\n  Config    %s", configs.Default)
		for _, rail := range app.Rails {
			say(w, "            %-11s %s: %s", rail.Stage, rail.Name, rail.Action)
		}
		label, shown := "Upstream", ""
		for _, connection := range app.Upstream.Connections {
			if line := describeConnection(connection); line != shown {
				say(w, "  %-9s %s", label, line)
				label, shown = "", line
			}
		}
	}
	say(w, "  Console   %s/", root)
	say(w, "  Database  %s", ops.store)
	if ops.Gate.NeedsKey() {
		say(w, "\nRequests need a key from \"handrail keys\". Point your application at %s/v1, with that as its API key.", address)
		return
	}
	say(w, `
Point your application at it:

  export OPENAI_BASE_URL=%[1]s/v1
  export ANTHROPIC_BASE_URL=%[1]s

Or try the rails now, with no model and no key:

  curl %[1]s/v1/checks -H 'Content-Type: application/json' \
    -d '{"messages": [{"role": "user", "content": "My card is 4111 1111 1111 1111"}]}'
`, address)
}

func describeConnection(c *assemble.Connection) string {
	key := "the caller's key"
	if c.KeySource != "" {
		key = "the key in " + c.KeySource
	}
	return fmt.Sprintf("%s://%s%s, with %s", c.BaseURL.Scheme, c.BaseURL.Host, c.BaseURL.Path, key)
}
