package responses

import (
	"github.com/handrail-llm/handrail/internal/jsondoc"
)

// noItem numbers what belongs to the response as a whole.
const noItem = -1

// itemNumbers finds which output item an event is about. OpenAI always says so, but llama.cpp
// gives only ids, and vLLM's last event may give other ids than its earlier ones.
type itemNumbers struct {
	byID       map[string]int
	ids, kinds map[int]string
	latest     int
	next       int
}

// ofEvent returns the item that an event continues.
func (n *itemNumbers) ofEvent(data jsondoc.Value) int {
	if index := data.Get("output_index"); index.Exists() {
		return index.Int()
	}
	if index, ok := n.byID[data.Get("item_id").Str()]; ok {
		return index
	}
	return n.latest
}

// ofItem returns the number of the item that an event adds or completes.
func (n *itemNumbers) ofItem(data, item jsondoc.Value, added bool) int {
	if index := data.Get("output_index"); index.Exists() {
		return n.note(index.Int(), item)
	}
	if added {
		return n.note(n.next, item)
	}
	return n.ofListed(n.latest, item)
}

// ofListed returns the number of an item that is probably the one at position.
func (n *itemNumbers) ofListed(position int, item jsondoc.Value) int {
	id := identity(item)
	if index, ok := n.byID[id]; ok && n.ids[position] != id {
		return index
	}
	if kind, taken := n.kinds[position]; taken && (kind != item.Get("type").Str() || item.Get("call_id").Exists() && n.ids[position] != id) {
		position = n.next
	}
	return n.note(position, item)
}

func (n *itemNumbers) note(index int, item jsondoc.Value) int {
	if n.byID == nil {
		n.byID, n.ids, n.kinds = map[string]int{}, map[int]string{}, map[int]string{}
	}
	n.ids[index], n.kinds[index] = identity(item), item.Get("type").Str()
	for _, id := range [...]string{item.Get("id").Str(), item.Get("call_id").Str(), n.ids[index]} {
		if id != "" {
			n.byID[id] = index
		}
	}
	n.latest, n.next = index, max(n.next, index+1)
	return index
}

func identity(item jsondoc.Value) string {
	if id := item.Get("call_id").Str(); id != "" { // a hosted call and its output share one
		return item.Get("type").Str() + " " + id
	}
	return item.Get("id").Str()
}
