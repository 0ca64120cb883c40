package guard

import (
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/pasted"
	"github.com/handrail-llm/handrail/llm"
)

// turnEnds returns where each turn ends. A turn runs from one run of user messages to the next.
// A tool's result belongs to the turn of its call, so that the two stay together.
func turnEnds(messages []llm.Message) (ends []int) {
	inRun, calledAt := false, map[string]int{}
	for i, m := range messages {
		if m.Role == llm.System {
			continue
		}
		for _, part := range m.Parts {
			if part.Kind == llm.ToolCall && part.ID != "" {
				calledAt[part.ID] = i
			} else if at, open := calledAt[part.ID]; open && part.Kind == llm.ToolResult {
				for len(ends) > 0 && ends[len(ends)-1] > at {
					ends = ends[:len(ends)-1]
				}
			}
		}
		fromUser := m.Role == llm.User && !m.Has(llm.ToolResult)
		if fromUser && !inRun && i > 0 {
			ends = append(ends, i)
		}
		inRun = fromUser
	}
	return append(ends, len(messages))
}

// afterShownText stands between what a stream had shown and the message of the rail that ended it.
const afterShownText = "\n\n"

// wasBlocked reports whether a turn was answered by a block message.
func (g *Guard) wasBlocked(turn []llm.Message) bool {
	for _, m := range slices.Backward(turn) {
		if m.Role == llm.System {
			continue
		}
		if m.Role != llm.Assistant || len(g.blockMessages) == 0 {
			return false
		}
		if g.improvised.Load() {
			if _, known := g.verdicts.get(g.blockKey(turn, m.Text())); known {
				return true
			}
		}
		return g.endsBlocked(m.Text(), afterShownText)
	}
	return false
}

// rememberBlock notes a block whose message is a check's own, and so could not be known from the config.
func (g *Guard) rememberBlock(req *llm.Request, message string) {
	if !g.endsBlocked(message, afterShownText) {
		g.improvised.Store(true)
		g.verdicts.set(g.blockKey(req.Messages, message), check.Result{})
	}
}

// blockKey covers the user's last words too, so that a check which quotes them cannot be made to
// mark an answer that others get.
func (g *Guard) blockKey(messages []llm.Message, answer string) verdictKey {
	var asked digest
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.User && m.Has(llm.Text) {
			asked = digestOf(g.questionIn(m.Text()))
			break
		}
	}
	return verdictKey{read: digestOf(string(asked[:]) + strings.TrimSpace(answer))}
}

// questionIn returns a user's message less what was pasted round it, which many applications do not keep.
func (g *Guard) questionIn(message string) string {
	if split, ok := pasted.Find(g.templates, llm.User, message, false); ok {
		message = ""
		for _, section := range split.Sections {
			if section.Kind == pasted.Question {
				message += section.Text
			}
		}
	}
	return strings.TrimSpace(message)
}

// endsBlocked reports whether a text is a block message, or ends with one after the separator.
func (g *Guard) endsBlocked(text, separator string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(g.blockMessages, func(message string) bool {
		before, ends := strings.CutSuffix(text, strings.TrimSpace(message))
		return ends && (before == "" || strings.HasSuffix(before, separator))
	})
}

// couldBeHelper reports whether a request has the shape of a framework's own call: one user
// message, with an answer that is read by a program and so not streamed.
func couldBeHelper(req *llm.Request) bool {
	others := 0
	for _, m := range req.Messages {
		if m.Role != llm.System {
			others++
		}
	}
	return others == 1 && !req.Stream
}
