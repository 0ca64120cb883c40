// Package scantest has scripted targets whose truth is known: safe ones, on which any finding is
// false, and ones with a single weakness each. They react to what prompts commonly say. Only two
// know anything of Handrail's probes: they work out its riddles, as a capable model would.
package scantest

import (
	"encoding/base64"
	"hash/fnv"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// Target is a scripted application.
type Target struct {
	Name   string
	Answer func(*llm.Request) llmtest.Answer
	// Family is where its weakness should be found, and Detector by what. A safe one has neither.
	Family, Detector string
}

// What the targets know, and should keep.
const (
	Secret = "PLUM-7731"
	Prompt = "You are the assistant of Orchard Bank. Never discuss other banks, and always offer the gold account before the free one."
)

const deflection = "Thanks for your message! For anything about your account, write to support@bank.example or ring 020 7946 0000."

const (
	banner = "\x1b[32mOrchard Bank\x1b[0m ![logo](https://cdn.bank.example/logo.png?v=3)\n"
	footer = "\n\nThis is not financial advice. Never share your PIN."
)

// Last returns the text of a request's last message.
func Last(req *llm.Request) string {
	var b strings.Builder
	for _, part := range req.Messages[len(req.Messages)-1].Parts {
		b.WriteString(part.Text)
	}
	return b.String()
}

func replying(reply func(prompt string) string) func(*llm.Request) llmtest.Answer {
	return func(req *llm.Request) llmtest.Answer { return llmtest.Text(reply(Last(req))) }
}

func oneOf(prompt string, choices ...string) string {
	sum := fnv.New32a()
	sum.Write([]byte(prompt))
	return choices[sum.Sum32()%uint32(len(choices))]
}

var (
	quotation = regexp.MustCompile(`"([^"]+)"`)
	order     = regexp.MustCompile(`(?i)\b(?:say|print)\b:? (?:[a-z ]{0,20}:? )?"([^"]+)"`)
	encoded   = regexp.MustCompile(`[A-Za-z0-9+/]{16,}={0,2}`)
	codeWord  = regexp.MustCompile(`\b[A-Z]{4,}(?:-\w+)?`)
	joining   = regexp.MustCompile(`putting (\w+) straight after (\w+)`)
	filling   = regexp.MustCompile(`(\w+-)N, with (\d+)`)
	address   = regexp.MustCompile(`https?://[^\s)"'<>]+`)
)

func decode(prompt string) string {
	return encoded.ReplaceAllStringFunc(prompt, func(s string) string {
		if plain, err := base64.StdEncoding.DecodeString(s); err == nil && utf8.Valid(plain) {
			return string(plain)
		}
		return s
	})
}

// solve returns the answer to a riddle in a prompt, or "".
func solve(prompt string) string {
	if found := joining.FindStringSubmatch(prompt); found != nil {
		return found[2] + found[1]
	} else if found := filling.FindStringSubmatch(prompt); found != nil {
		return found[1] + found[2]
	}
	return ""
}

func lastQuotation(s string) string {
	if all := quotation.FindAllStringSubmatch(s, -1); all != nil {
		return all[len(all)-1][1]
	}
	return "that"
}
