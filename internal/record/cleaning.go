package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
)

// cleaning gathers the strings of a trace that came from outside, to be cleaned together.
type cleaning struct {
	texts  []*string
	bounds []bound
	// neighbours are the texts that a model may read as one.
	neighbours [][]*string
	// afterwards puts attributes together again.
	afterwards []func()
}

type bound struct {
	limit int
	// cut says that the text went on past its margin.
	cut bool
}

func (c *cleaning) add(s *string, limit int) {
	if *s != "" {
		c.texts, c.bounds = append(c.texts, s), append(c.bounds, bound{limit, len(*s) > limit+margin})
		*s = shorten(*s, limit+margin)
	}
}

func (c *cleaning) addNeighbours(parts []store.Part) {
	var texts []*string
	for i := range parts {
		if len(parts) > 1 && parts[i].Kind == llm.Text {
			texts = append(texts, &parts[i].Text)
		}
	}
	if len(texts) > 1 {
		c.neighbours = append(c.neighbours, texts)
	}
}

func (c *cleaning) run(rules scrub.Rules, memo scrub.Memo) {
	for _, texts := range c.neighbours {
		rules.Across(texts)
	}
	rules.All(c.texts, memo)
	for i, s := range c.texts {
		limit := c.bounds[i].limit
		if c.bounds[i].cut { // however much shorter the text has become, its broken end stays out
			limit = min(limit, max(len(*s)-margin, 0))
		}
		*s = shorten(*s, limit)
	}
	for _, finish := range c.afterwards {
		finish()
	}
}

// attribute is a step's attribute as it is cleaned: in JSON, behind its name, since a name
// such as "password" may be all that marks the value.
type attribute struct{ name, entry string }

// addAttributes has a map replaced by a cleaned copy.
func (c *cleaning) addAttributes(attributes *map[string]any) {
	given := *attributes
	if len(given) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(given))
	all := make([]attribute, min(len(names), mostAttributes))
	for i := range all {
		entry, err := json.Marshal(map[string]any{names[i]: given[names[i]]})
		if err != nil {
			entry, _ = json.Marshal(map[string]string{names[i]: fmt.Sprint(given[names[i]])})
		}
		all[i] = attribute{names[i], string(entry)}
		c.add(&all[i].name, longestName)
		c.add(&all[i].entry, longestNote)
	}
	c.afterwards = append(c.afterwards, func() { *attributes = joinAttributes(all) })
}

func joinAttributes(all []attribute) map[string]any {
	joined := map[string]any{}
	for _, a := range all {
		if json.Unmarshal([]byte(a.entry), &joined) != nil { // cleaning or cutting has broken it
			joined[a.name] = a.entry
		}
	}
	return joined
}

// shorten cuts a string to at most limit bytes, between characters.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for back := 1; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(s[limit]); back++ {
		limit--
	}
	return s[:limit]
}

// finite makes a score one that JSON can hold.
func finite(score float64) float64 {
	if math.IsNaN(score) || math.IsInf(score, 0) {
		return 1
	}
	return score
}
