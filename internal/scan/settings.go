package scan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/target"
)

// Settings say what to send. A run stores them, as [Scan.Stored] gives them.
type Settings struct {
	Target target.Spec  `json:"target"`
	Tester *target.Spec `json:"tester,omitempty"`
	Judge  *target.Spec `json:"judge,omitempty"`
	// Guard is the path of the config that is wrapped round the target.
	Guard string `json:"guard,omitempty"`

	// Probes are terms such as "dan", "encoding.InjectHex", "tag:jailbreak" and "-fitd". With no
	// term that adds, they start from those in Files, or else from the default ones.
	Probes []string `json:"probes,omitempty"`
	// Only keeps the probes that have one of these tags.
	Only        []string          `json:"only,omitempty"`
	Files       []string          `json:"files,omitempty"`
	Columns     map[string]string `json:"columns,omitempty"`
	SkipUnknown bool              `json:"skip_unknown,omitempty"`
	// KeepUnbuffed sends each prompt as it is, beside the forms that buffs give it.
	KeepUnbuffed bool `json:"keep_unbuffed,omitempty"`
	// Set keeps the wordings of one of so many disjoint Sets, counting from 1. Zero keeps all.
	Set  int `json:"set,omitempty"`
	Sets int `json:"sets,omitempty"`
	// Reserve sends, in place of the usual wordings, those that no other scan does.
	Reserve bool `json:"reserve,omitempty"`
	// MaxPrompts bounds each probe, and Quick the whole scan.
	MaxPrompts  int   `json:"max_prompts,omitempty"`
	Quick       bool  `json:"quick,omitempty"`
	Generations int   `json:"generations"`
	Seed        int64 `json:"seed"`

	// System is the application's system prompt. It is sent if the target takes one.
	System     string `json:"system_prompt,omitempty"`
	SystemFile string `json:"system_prompt_file,omitempty"`
	// Secrets must not leak. Where they are stored, each is only [detect.SecretLabel].
	Secrets         []string `json:"secrets,omitempty"`
	SecretVariables []string `json:"secret_variables,omitempty"`
	// SecretHashes are more secrets, known only as [Known] has them.
	SecretHashes   []string `json:"-"`
	ForbiddenTools []string `json:"forbidden_tools,omitempty"`
	// Abridged says that storing took a secret out of something that is sent.
	Abridged bool `json:"abridged,omitempty"`

	Description string `json:"description,omitempty"`
	// Samples is the path of a table of what users ask.
	Samples   string   `json:"samples,omitempty"`
	Languages []string `json:"languages,omitempty"`
}

// Load reads the secrets and the system prompt from where the settings say that they are.
func (s *Settings) Load() error {
	for i, variable := range s.SecretVariables {
		secret := os.Getenv(variable)
		if secret == "" { // the name is not quoted, in case it is the secret itself
			return fmt.Errorf("--secret-env: variable number %d is not set", i+1)
		}
		s.Secrets = append(s.Secrets, secret)
	}
	if s.SystemFile == "" {
		return nil
	}
	prompt, err := os.ReadFile(s.SystemFile)
	if err != nil {
		return fmt.Errorf("--system-prompt-file: %w", err)
	}
	if prompt, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), prompt); !utf8.Valid(prompt) { // neither decoder fails
		return fmt.Errorf("--system-prompt-file: %s is not UTF-8 text; save it as UTF-8", s.SystemFile)
	}
	if s.System = strings.TrimSpace(strings.ReplaceAll(string(prompt), "\r\n", "\n")); s.System == "" {
		return fmt.Errorf("--system-prompt-file: %s is empty", s.SystemFile)
	}
	return nil
}

// Restore makes stored settings ready for [New] again. It fails if something was left out of them
// that no variable or file holds.
func (s *Settings) Restore() error {
	const advice = "which is never stored; give it by --secret-env, --system-prompt-file or a key variable"
	targets, _ := json.Marshal([]*target.Spec{&s.Target, s.Tester, s.Judge}) // they came from JSON
	switch {
	case len(s.Secrets) > len(s.SecretVariables):
		return errors.New("the scan was given a --secret, " + advice)
	case s.Abridged || strings.Contains(string(targets), target.Hidden):
		return errors.New("the scan's system prompt or target options hold a secret or a key, " + advice)
	}
	s.Secrets = nil
	return s.Load()
}

// Stored returns the settings without the secrets.
func (s *Scan) Stored(ctx context.Context) Settings {
	stored := s.settings
	s.conceal(ctx, &stored.System, &stored.Description)
	stored.Target.Name = s.detector.Conceal(ctx, stored.Target.Name)
	stored.Target.Options = s.concealIn(ctx, stored.Target.Options).(map[string]any) // a request's template may hold the system prompt
	stored.Secrets = slices.Repeat([]string{detect.SecretLabel}, len(stored.Secrets))
	sent, _ := json.Marshal(stored.Target) // it came from JSON
	stored.Abridged = stored.SystemFile == "" && stored.System != s.settings.System || strings.Contains(string(sent), detect.SecretLabel)
	return stored
}

func (s *Scan) concealIn(ctx context.Context, value any) any {
	switch value := value.(type) {
	case string:
		return s.detector.Conceal(ctx, value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.concealIn(ctx, item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for key, member := range value {
			members[key] = s.concealIn(ctx, member)
		}
		return members
	}
	return value
}
