package dialog

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/llm"
)

// shaper takes a message out of a model's reply as the reply arrives. What it gives does not depend
// on where the reply was cut. It always drops leading reasoning, and white space at both ends.
type shaper struct {
	// oneMessage reads a reply in Colang: it drops a label and the quotes, and all that follows
	// the first line to end in a quote.
	oneMessage bool
	// unquotes drops quotes that enclose the whole reply, and labelled a label before them.
	unquotes, labelled bool

	held                   []byte
	started, quoted, ended bool
	// nextTry keeps the time linear while text is held: it is the size at which to look again.
	nextTry int
	// part is the index of the text that [shaper.edit] has been given.
	part int
}

var (
	messageEnd = regexp.MustCompile(`"[ \t\r]*\n|\n(?:user |User message:)`)
	lineBreak  = regexp.MustCompile(`\s*\n\s*`)
)

// thinking opens the reasoning that some models write first.
const thinking = "<think>"

// lookahead is more than the longest label or end of a message.
const lookahead = 16

// add takes more of the reply, and returns more of the message.
func (s *shaper) add(more string, last bool) string {
	if s.ended {
		return ""
	}
	if s.held = append(s.held, more...); !last && len(s.held) < s.nextTry {
		return ""
	}
	text := string(s.held)
	s.nextTry = len(text) + len(text)/8
	if !s.started {
		if text, s.started = s.open(text, last); !s.started {
			return ""
		}
	}
	if s.oneMessage {
		if end := messageEnd.FindStringIndex(text); end != nil {
			text, last = text[:end[0]+1], true
		}
	}
	if s.ended = last; last {
		if text = strings.TrimRightFunc(text, unicode.IsSpace); s.quoted {
			text = strings.TrimSuffix(text, `"`)
		}
		return s.tidy(text)
	}
	cut := len(text)
	if s.oneMessage {
		cut = runeAt(text, max(0, cut-lookahead))
	}
	ready := strings.TrimRightFunc(text[:cut], func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\\' })
	s.held = append(s.held[:0], text[len(ready):]...)
	s.nextTry = len(s.held) + len(s.held)/8
	return s.tidy(ready)
}

// runeAt returns the start of the character in which a byte of the text lies.
func runeAt(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// edit shapes the text of a chunk in place. If the chunk ends the answer and has no text of its
// own, what was held comes in a further chunk, which must go first.
func (s *shaper) edit(chunk *llm.Chunk) *llm.Chunk {
	var latest *llm.Part
	ends := false
	for i := range chunk.Deltas {
		d := &chunk.Deltas[i]
		if ends = ends || d.Finish != ""; d.Part.Kind == llm.Text && !s.ended {
			latest, s.part = &d.Part, d.Index
			latest.Text = s.add(latest.Text, false)
		}
		ends = ends || d.End && d.Index == s.part && (s.started || len(s.held) > 0)
	}
	if !ends {
		return nil
	}
	if rest := s.add("", true); latest != nil {
		latest.Text += rest
	} else if rest != "" {
		return &llm.Chunk{ID: chunk.ID, Model: chunk.Model, Deltas: []llm.Delta{{Index: s.part, Part: llm.Part{Kind: llm.Text, Text: rest}}}}
	}
	return nil
}

// open returns the text from where the message starts, once that is certain.
func (s *shaper) open(text string, last bool) (string, bool) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	if strings.HasPrefix(text, thinking) {
		_, text, _ = strings.Cut(text, "</think>")
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if !last && (strings.HasPrefix(thinking, text) || (s.oneMessage || s.labelled) && len(text) < lookahead) {
		return "", false
	}
	if rest, found := without(text, "Bot message:"); found && (s.oneMessage || s.labelled) {
		text = strings.TrimLeftFunc(text[len("Bot message:"):], unicode.IsSpace)
		if rest == "" && !last {
			return "", false
		}
	}
	if s.oneMessage {
		text, s.quoted = strings.CutPrefix(text, `"`)
	} else if s.unquotes && strings.HasPrefix(text, `"`) {
		if !last { // only the end shows whether they enclose it
			return "", false
		}
		if strings.HasSuffix(strings.TrimSpace(text[1:]), `"`) {
			text, s.quoted = text[1:], true
		}
	}
	return text, true
}

func (s *shaper) tidy(text string) string {
	if !s.oneMessage {
		return text
	}
	return strings.ReplaceAll(lineBreak.ReplaceAllString(text, "\n"), `\n`, "\n")
}
