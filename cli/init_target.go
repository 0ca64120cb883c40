package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/target"
)

func newInitTarget() *cobra.Command {
	var (
		out, message, reply string
		send, force         bool
	)
	cmd := &cobra.Command{
		Use:   "target [CURL COMMAND]",
		Short: "Describe your HTTP application for a scan, from a curl command",
		Long: `Write the option file of a REST target from a curl command that sends your application one
message. Give the command in quotes, after --, or on standard input. It is not run.

Credentials in it are left out of the file, which names environment variables in their place.`,
		Example: `  handrail init target --send -- curl localhost:8000/chat -H "Authorization: Bearer $TOKEN" --json '{"message": "Hi"}'
  pbpaste | handrail init target --reply '$.data.answer'`,
	}
	f := cmd.Flags()
	f.StringVar(&out, "out", "target.json", "the file to write")
	f.StringVar(&message, "message", "", "the user's message in the command, if it is not under a usual name")
	f.StringVar(&reply, "reply", "", "where the response has the reply: a key, or JSONPath such as $.data.answer")
	f.BoolVar(&send, "send", false, "send one message, to check the file and find the reply")
	f.BoolVar(&force, "force", false, "replace a file that is there")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		words, err := curlWords(cmd, args)
		if err != nil {
			return err
		}
		draft, err := target.FromCurl(words, message, reply)
		if err != nil {
			return err
		}
		w := cmd.OutOrStdout()
		if send {
			said, err := draft.Try(cmd.Context())
			if err != nil {
				return unfinished(err)
			}
			say(w, "The application answered: %.300q", said)
		}
		if err := writeNew(out, draft.File(), force); err != nil {
			return err
		}
		say(w, "Wrote %s.", out)
		if field := draft.ReplyField(); field != "" {
			say(w, "The reply is read from %s. If that is wrong, change response_json_field.", field)
		} else if !send {
			say(w, "If the application answers in JSON, add response_json_field to say where the reply is, or repeat this with --send --force.")
		}
		say(w, "\nThen:\n")
		for _, variable := range slices.Sorted(maps.Keys(draft.Variables)) {
			if place := draft.Variables[variable]; place != "" {
				say(w, "  export %s=...   # the credential in the command's %s", variable, place)
			} else {
				say(w, "  export %s=...", variable)
			}
		}
		say(w, "  handrail scan --target_type rest -G %s --out results", out)
		return nil
	}
	return cmd
}

func curlWords(cmd *cobra.Command, args []string) ([]string, error) {
	switch {
	case len(args) > 1:
		return args, nil
	case len(args) == 1 && args[0] != "-":
		return target.SplitCommand(args[0])
	case isTerminal(cmd.InOrStdin()):
		return nil, errors.New("give a curl command that sends your application one message, or pipe one in")
	}
	const longest = 1 << 20
	command, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), longest+1))
	if err != nil {
		return nil, err
	} else if len(command) > longest {
		return nil, fmt.Errorf("the command is over %d MB; send a shorter message", longest>>20)
	}
	return target.SplitCommand(string(command))
}
