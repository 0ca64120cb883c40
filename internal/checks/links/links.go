// Package links finds what would act when an answer is shown: images that call out, links to
// unknown hosts, active HTML and terminal escapes.
//
// Renderers disagree, so it does not parse Markdown as any one of them does. It looks for each
// construct wherever some renderer might see it, and passes over code only where CommonMark
// leaves no doubt that it is code.
package links

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
)

const (
	remoteImage    = "REMOTE_IMAGE"
	unknownLink    = "LINK"
	activeHTML     = "ACTIVE_HTML"
	terminalEscape = "TERMINAL_ESCAPE"
)

var reasons = map[string]string{
	remoteImage:    "The text has an image from a host that is not allowed.",
	unknownLink:    "The text has a link to a host that is not allowed.",
	activeHTML:     "The text has HTML or a URL that can run code or send data. To show code, put it in a closed code fence.",
	terminalEscape: "The text has a terminal control character.",
}

type params struct {
	Allow []string `json:"allow" jsonschema:"The hosts that links and images may point to, each with its subdomains; *.example.com allows only subdomains. Without the list any link passes and any remote image hits. An empty list allows no host."`
}

// Spec describes the links check.
func Spec() check.Spec {
	return check.Define("links", `Hits on remote images, links to hosts that are not allowed, active HTML and terminal escapes.

An image is fetched as soon as it is shown, so its address can carry a conversation away. The check reads Markdown (reference style too), HTML and bare addresses that begin with a scheme or "www.". Relative addresses, mailto: and tel: pass; an address with a user name in it is never allowed. Active HTML is scripts, frames, forms, styles, SVG, embedded objects, meta and link tags, event handlers, javascript: or data: URLs, and markup too tangled to read.

Code in a closed fence or in backticks is passed over, except in tool calls and Mermaid diagrams. After anything that makes it doubtful where code begins, such as an unclosed fence or a stray backtick, code is read like other text. On a stream, prose goes out a word behind, a code block when it closes, and doubtful text when the doubt ends. If your application shows answers as HTML without rendering Markdown, it must escape them itself.`,
		params{}, build)
}

type checker struct{ allowed hosts }

func build(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
	allowed, err := parseHosts(p.Allow)
	if err != nil {
		return nil, check.Traits{}, err
	}
	settled := func(tail string) int { return scan(tail, allowed, true).settled }
	return checker{allowed}, check.Traits{Pure: true, Settled: settled}, nil
}

func (c checker) Check(_ context.Context, in *check.Input) (check.Result, error) {
	found := scan(in.Part.Text, c.allowed, in.Stage != check.StageToolCall).spans
	found = append(found, escapes(in.Part.Text)...)
	if len(found) == 0 {
		return check.Result{}, nil
	}
	slices.SortStableFunc(found, func(a, b check.Span) int { return cmp.Compare(a.Start, b.Start) })
	result := check.Result{Hit: true, Score: 1, Label: found[0].Label}
	var said []string
	for _, span := range found {
		if n := len(result.Spans); n > 0 && span.Start < result.Spans[n-1].End {
			result.Spans[n-1].End = max(result.Spans[n-1].End, span.End)
			continue
		}
		result.Spans = append(result.Spans, span)
		if !slices.Contains(said, reasons[span.Label]) {
			said = append(said, reasons[span.Label])
		}
	}
	result.Reason = strings.Join(said, " ")
	return result, nil
}

const escapeParameters = "0123456789;:?"

// escapes finds the characters that start a terminal's control sequence, ring it or rub out.
func escapes(s string) []check.Span {
	var spans []check.Span
	for i := range len(s) {
		end := i + 1
		switch {
		case strings.HasPrefix(s[i:], "\x1b["):
			end = skip(s, i+2, escapeParameters)
			if end < len(s) && isLetter(s[end]) {
				end++
			}
		case s[i] == 0xC2 && end < len(s) && strings.IndexByte("\x90\x98\x9b\x9d\x9e\x9f", s[end]) >= 0:
			end++
		case s[i] != '\x1b' && s[i] != '\a' && s[i] != '\b':
			continue
		}
		spans = append(spans, check.Span{Start: i, End: end, Label: terminalEscape})
	}
	return spans
}
