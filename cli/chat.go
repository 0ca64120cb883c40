package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

const chatCommands = "/reset starts again, /explain turns explanations on or off, and /quit or Ctrl-D leaves."

type chat struct {
	config, upstream, model, system string
	variables                       map[string]string
	explain, prompts, stream        bool
	format                          *choice

	cmd     *cobra.Command
	app     *assemble.App
	history []llm.Message
	failed  bool
}

func newChat(options Options) *cobra.Command {
	var c chat
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE...]",
		Short: "Talk to a config in the terminal, and see what its rails do",
		Long: `Talk to a model through a config. Each MESSAGE is a turn; with none, each line of standard input is.
A line that ends in \ goes on in the next. ` + chatCommands + `

The exit code is 3 if a turn failed, unless the turns were typed at a terminal.`,
		Example: `  handrail chat --config guardrails --explain
  handrail chat --upstream http://localhost:11434/v1 --model llama3.2 "My card is 4111 1111 1111 1111"`,
	}
	f := cmd.Flags()
	f.StringVar(&c.config, "config", "", "the config (default: the built-in policy)")
	f.StringVar(&c.upstream, "upstream", "", "the main model's base URL")
	f.StringVar(&c.model, "model", "", "the model to ask (default: the config's)")
	f.StringVar(&c.system, "system", "", "a system message to start with")
	f.StringToStringVar(&c.variables, "context", nil, "variables for flows, as name=value")
	f.BoolVar(&c.explain, "explain", false, "show each rail, model call, token count and time, and the Colang history")
	f.BoolVar(&c.prompts, "prompts", false, "explain, and show each prompt and completion too")
	f.BoolVar(&c.stream, "stream", false, "show the answer as it is written and checked")
	c.format = formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, messages []string) error {
		builder, err := newBatchBuilder(cmd, options)
		if err != nil {
			return err
		}
		builder.Upstream, c.cmd, c.explain = c.upstream, cmd, c.explain || c.prompts
		if c.app, err = loadApp(cmd, builder, c.config); err != nil {
			return err
		}
		defer c.app.Close()
		if len(messages) == 0 {
			err = c.converse()
		}
		for i := 0; i < len(messages) && err == nil; i++ {
			err = c.turn(messages[i])
		}
		if err == nil && c.failed {
			return &exitError{code: exitUnfinished}
		}
		return unfinished(err)
	}
	return cmd
}

func (c *chat) converse() error {
	ctx, notices, typed := c.cmd.Context(), c.cmd.ErrOrStderr(), isTerminal(c.cmd.InOrStdin())
	if typed {
		say(notices, "Talking to %s. %s", c.app.Config.ID, chatCommands)
		defer func() { c.failed = false }()
	}
	lines := bufio.NewScanner(c.cmd.InOrStdin())
	lines.Buffer(nil, c.app.Config.MaxText)
	for message := ""; ; {
		if typed {
			fmt.Fprint(notices, "> ")
		}
		if more, err := scanUnlessDone(ctx, lines); errors.Is(err, bufio.ErrTooLong) {
			return errors.New("a line is longer than the config's max_text")
		} else if !more {
			return err
		}
		line, continued := strings.CutSuffix(lines.Text(), `\`)
		if message += line + "\n"; continued {
			continue
		}
		switch message = strings.TrimSpace(message); message {
		case "":
		case "/quit", "/exit":
			return nil
		case "/reset":
			c.history = nil
		case "/explain":
			c.explain = !c.explain
		case "/help":
			say(notices, "%s", chatCommands)
		default:
			if err := c.turn(message); err != nil {
				return err
			}
		}
		message = ""
	}
}

// scanUnlessDone lets Ctrl-C end the wait for a line.
func scanUnlessDone(ctx context.Context, lines *bufio.Scanner) (bool, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()
	select {
	case more := <-scanned:
		return more, lines.Err()
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (c *chat) request(message string) *llm.Request {
	req := &llm.Request{Model: c.model, Stream: c.stream}
	if c.system != "" {
		req.Messages = append(req.Messages, llm.Say(llm.System, c.system))
	}
	if len(c.variables) > 0 {
		req.Messages = append(req.Messages, llm.Say(llm.Context, string(jsondoc.Encode(c.variables))))
	}
	req.Messages = append(append(req.Messages, c.history...), llm.Say(llm.User, message))
	return req
}

// turn sends one message. One that fails is left out of the history, so that it can be sent again.
func (c *chat) turn(message string) error {
	ctx, out, t := c.cmd.Context(), c.cmd.OutOrStdout(), trace.New()
	if c.explain {
		t.Explanation = &trace.Explanation{}
	}
	shown := out
	if c.format.value == formatJSONL {
		shown = io.Discard
	}
	reply, failure := showAnswer(shown, c.app.Generate(trace.Into(ctx, t), c.request(message)))
	if t.Wait(ctx); ctx.Err() != nil {
		return ctx.Err()
	}
	if failure == nil {
		c.history = append(c.history, llm.Say(llm.User, message), llm.Say(llm.Assistant, reply))
	} else {
		c.failed, t.Error = c.failed || t.Status != trace.Blocked, cmp.Or(t.Error, failure.Error())
	}
	if c.format.value == formatJSONL {
		return writeJSONLines(c.cmd, newChatLine(message, reply, t))
	}
	if failure != nil {
		say(c.cmd.ErrOrStderr(), "error: %v", failure)
	}
	if c.explain {
		explain(out, t, c.prompts)
	}
	return nil
}

// showAnswer prints an answer's text as it comes, and returns it.
func showAnswer(w io.Writer, chunks func(func(*llm.Chunk, error) bool)) (string, error) {
	var answer strings.Builder
	defer func() {
		if answer.Len() > 0 {
			fmt.Fprintln(w)
		}
	}()
	for chunk, err := range chunks {
		if err != nil {
			return answer.String(), err
		}
		for _, d := range chunk.Deltas {
			if d.Choice == 0 && (d.Part.Kind == llm.Text || d.Part.Kind == llm.Refusal) {
				answer.WriteString(d.Part.Text)
				fmt.Fprint(w, text.ForTerminal(d.Part.Text))
			}
		}
	}
	return answer.String(), nil
}

type chatLine struct {
	User    string       `json:"user"`
	Reply   string       `json:"reply"`
	Status  trace.Status `json:"status"`
	Rail    string       `json:"rail,omitempty"`
	Error   string       `json:"error,omitempty"`
	Trace   *trace.Trace `json:"trace,omitempty"`
	History string       `json:"colang_history,omitempty"`
}

func newChatLine(message, reply string, t *trace.Trace) chatLine {
	line := chatLine{User: message, Reply: reply, Status: t.Status, Rail: t.Rail, Error: t.Error}
	if t.Explanation != nil {
		line.Trace, line.History = t, t.Explanation.History
	}
	return line
}
