package jsondoc

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the type of a value.
type Kind byte

// The kinds. Absent stands for null too, since no protocol tells the two apart.
const (
	Absent Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is a place in a parsed document. The zero value is [Absent].
type Value struct {
	doc *document
	at  int32
}

func (v Value) node() *node { return &v.doc.nodes[v.at] }

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	switch v.doc.source[v.node().start] {
	case 'n':
		return Absent
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Exists reports whether the value is there and is not null.
func (v Value) Exists() bool { return v.Kind() != Absent }

// Empty reports whether the value is absent, or is "", [] or {}.
func (v Value) Empty() bool {
	switch v.Kind() {
	case String:
		return len(v.Raw()) == len(`""`)
	case Array, Object:
		return v.node().next == v.at+1
	}
	return !v.Exists()
}

// Raw returns the value's bytes, which must not be changed, or nil if it is absent.
func (v Value) Raw() []byte {
	if !v.Exists() {
		return nil
	}
	start, end := v.Range()
	return v.doc.source[start:end:end]
}

// Range returns where the value lies in the source.
func (v Value) Range() (start, end int) { return int(v.node().start), int(v.node().end) }

// KeyRange returns where a member's key lies in the source, quotes included. It is empty for a
// value that is not in an object.
func (v Value) KeyRange() (start, end int) { return int(v.node().keyStart), int(v.node().keyEnd) }

// Key returns a member's key, or "" for a value that is not in an object.
func (v Value) Key() string {
	if v.doc == nil || v.node().keyEnd == 0 {
		return ""
	}
	return string(v.key())
}

// HasKey reports whether the value is an object's member with exactly that key.
func (v Value) HasKey(key string) bool {
	return v.doc != nil && int(v.node().keyEnd-v.node().keyStart)-2 >= len(key) && string(v.key()) == key
}

func (v Value) key() []byte { return unquote(v.doc.source[v.node().keyStart:v.node().keyEnd]) }

func unquote(quoted []byte) []byte {
	inner := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(inner, '\\') < 0 && utf8.Valid(inner) {
		return inner
	}
	// The only fault left after parsing is broken Unicode, which becomes U+FFFD.
	plain, _ := jsontext.AppendUnquote(make([]byte, 0, len(inner)), quoted)
	return plain
}

// Children yields an object's members or an array's items, and nothing for any other value.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		for at := v.at + 1; at < v.node().next; at = v.doc.nodes[at].next {
			if !yield(Value{v.doc, at}) {
				return
			}
		}
	}
}

// Items yields an array's items.
func (v Value) Items() iter.Seq[Value] {
	if !v.expect(Array, "a list") {
		v = Value{}
	}
	return v.Children()
}

// Get returns an object's member. A key that differs only in letter case is a fault, because
// some servers would read it as this one and others would not.
func (v Value) Get(key string) Value {
	var found Value
	if !v.expect(Object, "an object") {
		return found
	}
	for member := range v.Children() {
		if n := member.node(); int(n.keyEnd-n.keyStart)-2 < len(key) {
			continue // escapes and look-alikes only make a key longer
		}
		if name := member.key(); string(name) == key {
			found = member
		} else if bytes.EqualFold(name, []byte(key)) {
			member.Failf("differs from %q only in letter case, and servers disagree about such keys; write %[1]q", key)
		}
	}
	return found
}

// Str returns a string's text.
func (v Value) Str() string {
	if !v.expect(String, "a string") {
		return ""
	}
	return string(unquote(v.Raw()))
}

// Bool returns a boolean's value.
func (v Value) Bool() bool { return v.expect(Bool, "true or false") && v.Raw()[0] == 't' }

// Float returns a number's value, or nil if it is absent.
func (v Value) Float() *float64 {
	if !v.expect(Number, "a number") {
		return nil
	}
	f, _ := strconv.ParseFloat(string(v.Raw()), 64) // out of range gives an infinity
	f = max(-math.MaxFloat64, min(f, math.MaxFloat64))
	return &f
}

// Int returns a number's whole part.
func (v Value) Int() int {
	if f := v.Float(); f != nil {
		return int(max(math.MinInt32, min(*f, math.MaxInt32)))
	}
	return 0
}

// expect reports whether the value has the kind. Any other kind but Absent is a fault.
func (v Value) expect(kind Kind, want string) bool {
	got := v.Kind()
	if got != kind && got != Absent {
		v.Failf("must be %s", want)
	}
	return got == kind
}

// Failf notes a fault in the value, unless one is noted already. The message follows its path.
func (v Value) Failf(format string, args ...any) {
	if v.doc != nil && v.doc.fault == nil {
		v.doc.fault = fmt.Errorf("%s %s", v.path(), fmt.Sprintf(format, args...))
	}
}

// Err returns the first fault noted anywhere in the value's document.
func (v Value) Err() error {
	if v.doc == nil {
		return nil
	}
	return v.doc.fault
}

func (v Value) path() string {
	var path strings.Builder
	for parent := (Value{doc: v.doc}); parent.at != v.at; {
		index := 0
		for child := range parent.Children() {
			if v.at < child.node().next {
				if parent.Kind() == Array {
					fmt.Fprintf(&path, "[%d]", index)
				} else {
					fmt.Fprintf(&path, ".%.80s", child.Key())
				}
				parent = child
				break
			}
			index++
		}
	}
	if path.Len() == 0 {
		return "the body"
	}
	return strings.TrimPrefix(path.String(), ".")
}
