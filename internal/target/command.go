package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/programs"
	"github.com/handrail-llm/handrail/llm"
)

// command runs a program for each reply. No shell is involved, so a prompt is only ever data.
type command struct {
	*Target
	words []string
	dir   string
	// Messages gives the program the whole conversation as JSON, in place of the prompt.
	Messages bool `json:"messages"`
}

const inputWord = "$INPUT"

func openCommand(_ context.Context, s *setup) (err error) {
	if err := programs.Check(); err != nil {
		return err
	}
	c := &command{Target: s.Target, dir: s.dir}
	if err := s.decode(c); err != nil {
		return err
	}
	c.words, err = shell.Fields(s.Name, func(name string) string {
		if name == "INPUT" {
			return inputWord
		}
		return s.getenv(name)
	})
	if err != nil || len(c.words) == 0 || c.words[0] == inputWord {
		return errors.New(`name one program and its arguments, such as "python bot.py"; put pipes and redirections in a script`)
	}
	if slices.ContainsFunc(c.words, func(word string) bool { return word != inputWord && strings.Contains(word, inputWord) }) {
		return errors.New("$INPUT must be a whole argument, or a prompt could become code; or leave it out, and read standard input")
	}
	program := c.words[0]
	if strings.ContainsAny(program, `/\`) && s.dir != "" {
		program = s.path(program)
	}
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("cannot run its program: %w", err)
	}
	s.serve(Abilities{System: c.Messages, History: c.Messages, Scripted: c.Messages}, c.answer)
	return nil
}

func (c *command) answer(ctx context.Context, messages []message, _ llm.Params) (string, error) {
	input := last(messages)
	if c.Messages {
		input = string(jsondoc.Encode(map[string]any{"messages": messages}))
	}
	args := slices.Clone(c.words[1:])
	for i, word := range args {
		if word != inputWord {
			continue
		}
		if args[i] = input; strings.HasPrefix(input, "-") && !slices.Contains(c.words[:i+1], "--") {
			args[i] = " " + input // or it would be read as a flag
		}
	}
	var stdout, stderr capped
	cmd := exec.CommandContext(ctx, c.words[0], args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.dir, strings.NewReader(input), &stdout, &stderr, time.Second
	err := cmd.Run()
	switch {
	case stdout.full:
		return "", tooLong()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		lines := strings.Split(strings.TrimSpace(stderr.content.String()), "\n")
		return "", final(llm.Errorf(http.StatusBadGateway, "upstream_error", "%s", strings.TrimSuffix(
			fmt.Sprintf("%s failed (%v): %s", c.words[0], err, c.quote(lines[len(lines)-1])), ": ")))
	}
	return strings.TrimRight(stdout.content.String(), "\r\n"), nil
}

// capped holds output up to [maxReply].
type capped struct {
	content bytes.Buffer
	full    bool
}

func (c *capped) Write(p []byte) (int, error) {
	if c.full = c.full || c.content.Len()+len(p) > maxReply; c.full {
		return 0, bytes.ErrTooLarge
	}
	return c.content.Write(p)
}
