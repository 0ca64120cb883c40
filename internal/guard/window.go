package guard

import (
	"slices"

	"github.com/handrail-llm/handrail/internal/config"
)

// window returns how a stage reads a stream by the count of deltas. It is zero if it does not.
func (s *stage) window() config.Window {
	if s.group == nil || slices.ContainsFunc(s.group, func(st step) bool { return st.rail.Window != s.group[0].rail.Window }) {
		return config.Window{}
	}
	return s.group[0].rail.Window
}

// passWindow is [lane.pass] for rails that only judge, and that read a stream in windows of deltas.
// The text has been added to the stage.
func (l *lane) passWindow(s *stage, arrived flow, last bool) (flow, error) {
	window := s.window()
	for _, m := range arrived.marks {
		if end := len(s.text) - len(arrived.text) + m.at; end > 0 && (len(s.deltas) == 0 || end > s.deltas[len(s.deltas)-1]) {
			s.deltas = append(s.deltas, end)
		}
	}
	if !last && len(s.deltas) < window.Size && len(s.text) > s.seen {
		return flow{}, nil
	}
	if len(s.text) > s.seen {
		if _, err := l.judge(s, flow{text: string(s.text)}, s.seen, len(s.text), last); err != nil {
			return flow{}, err
		}
	}
	out := flow{string(s.text[s.seen:]), s.marks}
	for i := range out.marks {
		out.marks[i].at -= s.seen
	}
	if stale := len(s.deltas) - window.Context; stale > 0 {
		forget := s.deltas[stale-1]
		s.text, s.deltas = slices.Delete(s.text, 0, forget), slices.Delete(s.deltas, 0, stale)
		for i := range s.deltas {
			s.deltas[i] -= forget
		}
	}
	s.seen, s.marks = len(s.text), nil
	return out, nil
}
