package colang

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// call is a method's receiver and arguments.
type call struct {
	name  string
	self  any
	args  []any
	named map[string]any
}

// arg returns nil for an argument that was left out.
func (c call) arg(i int) any {
	if i < len(c.args) {
		return Simple(c.args[i])
	}
	return nil
}

func want[T any](c call, v any) T {
	t, ok := v.(T)
	if !ok {
		fail(".%s() does not work with %s", c.name, typeName(v))
	}
	return t
}

func (c call) text() string { return want[string](c, Simple(c.self)) }

func (c call) textArg(i int) string { return want[string](c, c.arg(i)) }

// limit reads an optional count, which is -1 for no limit.
func (c call) limit(i int) int {
	if c.arg(i) == nil {
		return -1
	}
	return int(max(-1, min(want[int64](c, c.arg(i)), MaxValue)))
}

var methods = map[string]func(call) any{
	"lower":        func(c call) any { return strings.ToLower(c.text()) },
	"casefold":     func(c call) any { return strings.ToLower(c.text()) },
	"upper":        func(c call) any { return strings.ToUpper(c.text()) },
	"capitalize":   func(c call) any { return capitalize(c.text()) },
	"title":        func(c call) any { return letters.ReplaceAllStringFunc(c.text(), capitalize) },
	"strip":        trimmer(strings.TrimFunc),
	"lstrip":       trimmer(strings.TrimLeftFunc),
	"rstrip":       trimmer(strings.TrimRightFunc),
	"removeprefix": func(c call) any { return strings.TrimPrefix(c.text(), c.textArg(0)) },
	"removesuffix": func(c call) any { return strings.TrimSuffix(c.text(), c.textArg(0)) },
	"startswith":   affix(strings.HasPrefix),
	"endswith":     affix(strings.HasSuffix),
	"isdigit":      allRunes(unicode.IsDigit),
	"isdecimal":    allRunes(unicode.IsDigit),
	"isnumeric":    allRunes(unicode.IsNumber),
	"isalpha":      allRunes(unicode.IsLetter),
	"isalnum":      allRunes(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
	"isspace":      allRunes(unicode.IsSpace),
	"isascii":      func(c call) any { return len(c.text()) == utf8.RuneCountInString(c.text()) },
	"islower":      cased(unicode.IsLower, unicode.IsUpper),
	"isupper":      cased(unicode.IsUpper, unicode.IsLower),
	"find":         finder(strings.Index),
	"rfind":        finder(strings.LastIndex),
	"index":        position,
	"count":        count,
	"replace":      replace,
	"split":        split,
	"rsplit":       rsplit,
	"partition":    partition(strings.Index, 0),
	"rpartition":   partition(strings.LastIndex, 2),
	"swapcase":     func(c call) any { return strings.Map(otherCase, c.text()) },
	"istitle": func(c call) any {
		return letters.MatchString(c.text()) && letters.ReplaceAllStringFunc(c.text(), capitalize) == c.text()
	},
	"ljust":      padder(func(int, int) int { return 0 }),
	"rjust":      padder(func(room, _ int) int { return room }),
	"center":     padder(func(room, width int) int { return room/2 + room&width&1 }),
	"zfill":      zeroFill,
	"splitlines": splitLines,
	"join":       join,
	"format":     formatBraces,
	"get": func(c call) any {
		if value, found := want[map[string]any](c, c.self)[Text(c.arg(0))]; found {
			return value
		}
		return c.arg(1)
	},
	"keys":   entries(func(key string, _ any) any { return key }),
	"values": entries(func(_ string, value any) any { return value }),
	"items":  entries(func(key string, value any) any { return []any{key, value} }),
}

// Methods returns the names of the methods that values have, in order.
func Methods() []string { return slices.Sorted(maps.Keys(methods)) }

// CallMethod calls one of [Methods] on a value.
func CallMethod(name string, self any, args []any, named map[string]any) (value any, err error) {
	defer catch(&Pos{}, &err)
	return methods[name](call{name: name, self: self, args: args, named: named}), nil
}

var letters = regexp.MustCompile(`\pL+`)

func capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToTitle(s[:size]) + strings.ToLower(s[size:])
}

func trimmer(trim func(string, func(rune) bool) string) func(call) any {
	return func(c call) any {
		if c.arg(0) == nil {
			return trim(c.text(), unicode.IsSpace)
		}
		return trim(c.text(), func(r rune) bool { return strings.ContainsRune(c.textArg(0), r) })
	}
}

func affix(has func(string, string) bool) func(call) any {
	return func(c call) any {
		options, several := c.arg(0).([]any)
		if !several {
			options = []any{c.arg(0)}
		}
		return slices.ContainsFunc(options, func(option any) bool { return has(c.text(), want[string](c, option)) })
	}
}

func allRunes(is func(rune) bool) func(call) any {
	return func(c call) any { return c.text() != "" && strings.TrimLeftFunc(c.text(), is) == "" }
}

func cased(some, none func(rune) bool) func(call) any {
	return func(c call) any { return strings.ContainsFunc(c.text(), some) && !strings.ContainsFunc(c.text(), none) }
}

func finder(find func(string, string) int) func(call) any {
	return func(c call) any {
		if len(c.args) > 1 {
			fail(".%s() takes one argument; slice the text to search a part of it", c.name)
		}
		if at := find(c.text(), c.textArg(0)); at >= 0 {
			return length(c.text()[:at])
		}
		return int64(-1)
	}
}

func position(c call) any {
	var at any
	if items, ok := c.self.([]any); ok {
		at = int64(slices.IndexFunc(items, func(item any) bool { return equal(item, c.arg(0)) }))
	} else {
		at = finder(strings.Index)(c)
	}
	if at == int64(-1) {
		fail(".index() found nothing")
	}
	return at
}

func count(c call) any {
	items, ok := c.self.([]any)
	if !ok {
		return int64(strings.Count(c.text(), c.textArg(0)))
	}
	return length(slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !equal(item, c.arg(0)) }))
}

func replace(c call) any {
	s, old, with := c.text(), c.textArg(0), c.textArg(1)
	allow(float64(len(s)) + float64(strings.Count(s, old))*float64(len(with)-len(old)))
	return strings.Replace(s, old, with, c.limit(2))
}

func split(c call) any {
	pieces, limit := []any{}, c.limit(1)
	if c.arg(0) != nil {
		if c.textArg(0) == "" {
			fail(".split() needs a separator that is not empty")
		}
		if limit >= 0 {
			limit++
		}
		for _, piece := range strings.SplitN(c.text(), c.textArg(0), limit) {
			pieces = append(pieces, piece)
		}
		return pieces
	}
	for rest := c.text(); ; {
		if rest = strings.TrimLeftFunc(rest, unicode.IsSpace); rest == "" {
			return pieces
		}
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 || len(pieces) == limit {
			end = len(rest)
		}
		pieces, rest = append(pieces, rest[:end]), rest[end:]
	}
}

func rsplit(c call) any {
	reversed := func(v any) any {
		if v == nil {
			return nil
		}
		return slice(want[string](c, v), nil, nil, int64(-1))
	}
	pieces := split(call{c.name, reversed(c.text()), []any{reversed(c.arg(0)), c.arg(1)}, nil}).([]any)
	slices.Reverse(pieces)
	for i := range pieces {
		pieces[i] = reversed(pieces[i])
	}
	return pieces
}

// partition puts a text that lacks the separator at the given place.
func partition(find func(string, string) int, whole int) func(call) any {
	return func(c call) any {
		s, separator := c.text(), c.textArg(0)
		if at := find(s, separator); at >= 0 {
			return []any{s[:at], separator, s[at+len(separator):]}
		}
		pieces := []any{"", "", ""}
		pieces[whole] = s
		return pieces
	}
}

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func padder(before func(room, width int) int) func(call) any {
	return func(c call) any {
		fill, room := " ", max(0, c.limit(0)-int(length(c.text())))
		if c.arg(1) != nil {
			fill = c.textArg(1)
		}
		allow(float64(room) * float64(len(fill)))
		left := before(room, c.limit(0))
		return strings.Repeat(fill, left) + c.text() + strings.Repeat(fill, room-left)
	}
}

func zeroFill(c call) any {
	s, sign := c.text(), 0
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		sign = 1
	}
	return s[:sign] + strings.Repeat("0", max(0, c.limit(0)-int(length(s)))) + s[sign:]
}

func splitLines(c call) any {
	lines := []any{}
	for line := range strings.Lines(c.text()) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func join(c call) any {
	var texts []string
	size := 0.0
	for _, item := range want[[]any](c, c.arg(0)) {
		texts = append(texts, want[string](c, item))
		size += float64(len(texts[len(texts)-1]) + len(c.text()))
	}
	allow(size)
	return strings.Join(texts, c.text())
}

func entries(entry func(string, any) any) func(call) any {
	return func(c call) any {
		fields, all := want[map[string]any](c, c.self), []any{}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			all = append(all, entry(key, fields[key]))
		}
		return all
	}
}
