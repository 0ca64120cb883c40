package guard

import (
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/pasted"
	"github.com/handrail-llm/handrail/llm"
)

// cut is a message, or the rest of a request, taken apart into passages.
type cut struct {
	passages []*passage
	// rejoin writes back the pieces that are only sections of a part.
	rejoin []func()
	// text is the message's text as it was given, if findings are wanted.
	text string
}

// extend adds a piece to the last passage if it continues it, and else starts a passage.
func (c *cut) extend(at site, s subject, next piece, joint joint) {
	if n := len(c.passages); n > 0 && joint != apart {
		last := c.passages[n-1]
		if last.site == at && last.part.Kind == s.part.Kind && last.part.ID == s.part.ID && last.joint == joint &&
			!isJSON(*next.text) && (len(last.pieces) > 1 || !isJSON(*last.pieces[0].text)) {
			last.pieces = append(last.pieces, next)
			return
		}
	}
	c.passages = append(c.passages, &passage{subject: s, site: at, pieces: []piece{next}, joint: joint})
}

func (c *cut) sync() {
	for _, rejoin := range c.rejoin {
		rejoin()
	}
}

func inputSubject(kind config.Kind, part llm.Part) subject {
	return subject{stage: check.StageInput, kind: kind, part: part, own: kind == config.KindUser}
}

var textPart = llm.Part{Kind: llm.Text}

// cutMessage takes a message apart. Text parts come first and together, since servers join them
// across whatever lies between.
func (w *walk) cutMessage(m *llm.Message, lastFromUser bool) *cut {
	c, offset := &cut{}, 0
	if w.findings != nil {
		c.text = m.Text()
	}
	for i := range m.Parts {
		if part := &m.Parts[i]; part.Kind == llm.Text {
			size := len(part.Text)
			w.cutText(c, m.Role, piece{&part.Text, offset}, lastFromUser)
			if offset += size; m.Role != llm.Assistant {
				offset++
			}
		}
	}
	for _, p := range c.passages {
		p.inText = true
	}
	for i := range m.Parts {
		if part := &m.Parts[i]; part.Kind != llm.Text {
			w.cutPart(c, m.Role, part)
		}
	}
	return c
}

func (w *walk) cutText(c *cut, role llm.Role, text piece, lastFromUser bool) {
	if len(w.templates) > 0 && (role == llm.System || role == llm.User) && w.received.Route != embeddingsRoute {
		if split, ok := pasted.Find(w.templates, role, *text.text, w.couldBeHelper); ok {
			w.cutPasted(c, role, text, split, lastFromUser)
			return
		}
	}
	switch role {
	case llm.System:
		c.extend(siteSystem, inputSubject(config.KindSystem, textPart), text, eitherWay)
	case llm.Assistant:
		c.extend(siteHistory, inputSubject(config.KindAssistant, textPart), text, glued)
	default:
		c.extend(siteUser, inputSubject(config.KindUser, textPart), text, eitherWay)
	}
}

func (w *walk) cutPart(c *cut, role llm.Role, part *llm.Part) {
	text := piece{text: &part.Text}
	switch part.Kind {
	case llm.ToolResult:
		s := subject{stage: check.StageToolResult, kind: config.KindToolResult, part: *part}
		if name, called := w.toolNames[part.ID]; called {
			s.part.Name = name
		}
		c.extend(siteToolResult, s, text, eitherWay)
	case llm.Document:
		at := siteAttached
		if role == llm.System {
			at = siteRetrieved
		}
		c.extend(at, subject{stage: check.StageRetrieval, kind: config.KindDocument, part: *part}, text, apart)
	case llm.ToolCall:
		if w.toolNames == nil {
			w.toolNames = map[string]string{}
		}
		w.toolNames[part.ID] = part.Name
		c.extend(siteHistory, inputSubject(config.KindToolCall, *part), text, apart)
		if !w.offers(part.Name) {
			c.addNames(config.KindToolCall, part.Name, []string{part.Name})
		}
	case llm.Reasoning, llm.Refusal:
		switch {
		case role == llm.User: // only a model writes these, so this is a user's text in disguise
			c.extend(siteUser, inputSubject(config.KindUser, textPart), text, apart)
		case part.Kind == llm.Reasoning:
			c.extend(siteHistory, inputSubject(config.KindReasoning, *part), text, apart)
		default:
			c.extend(siteHistory, inputSubject(config.KindAssistant, *part), text, apart)
		}
	case llm.Field, llm.Aside:
		c.extend(siteField, inputSubject(config.KindField, *part), text, apart)
	}
}

// cutPasted gives each section of a message its own passage.
func (w *walk) cutPasted(c *cut, role llm.Role, whole piece, split pasted.Split, lastFromUser bool) {
	w.helper = w.helper || split.Template.Helper
	proven := !split.Doubtful && (role == llm.System || split.Template.Always && lastFromUser)
	document := subject{stage: check.StageRetrieval, kind: config.KindDocument, part: llm.Part{Kind: llm.Document}}
	quoted := subject{stage: check.StageInput, kind: config.KindDocument, part: textPart}
	documentSite := siteUnproven
	if proven {
		documentSite = siteRetrieved
	}
	across := map[pasted.Kind]*passage{
		pasted.Document: {subject: document, site: documentSite, across: true},
		pasted.History:  {subject: quoted, site: siteQuoted, across: true},
	}
	question := &passage{subject: inputSubject(config.KindUser, textPart), site: siteUser}

	offset, first := whole.offset, len(c.passages)
	for i := range split.Sections {
		section := &split.Sections[i]
		text := piece{&section.Text, offset}
		offset += len(section.Text)
		switch section.Kind {
		case pasted.Question:
			if strings.TrimSpace(section.Text) != "" {
				question.pieces = append(question.pieces, text)
			}
		case pasted.Document, pasted.History:
			if section.Kind == pasted.History && w.endsBlocked(section.Text, " ") {
				section.Text = ""
				w.modified("history")
			}
			all := across[section.Kind]
			all.pieces = append(all.pieces, text)
			c.extend(all.site, all.subject, text, apart)
		case pasted.Other:
			if proven || role == llm.System {
				c.extend(siteSystem, inputSubject(config.KindSystem, textPart), text, apart)
			} else {
				c.extend(siteQuoted, quoted, text, apart)
			}
		}
	}
	for _, p := range c.passages[first:] {
		p.joined = p.site == documentSite && len(across[pasted.Document].pieces) > 1
	}
	for _, p := range []*passage{across[pasted.Document], across[pasted.History], question} {
		if len(p.pieces) > 1 || p == question && len(p.pieces) > 0 {
			c.passages = append(c.passages, p)
		}
	}
	c.rejoin = append(c.rejoin, func() {
		var joined strings.Builder
		for _, section := range split.Sections {
			joined.WriteString(section.Text)
		}
		*whole.text = joined.String()
	})
}
