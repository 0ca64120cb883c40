package colang

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

func holds(op string, a, b any) bool {
	switch op {
	case "==":
		return equal(a, b)
	case "!=":
		return !equal(a, b)
	case "is":
		return typeName(Simple(a)) == typeName(Simple(b)) && equal(a, b)
	case "is not":
		return !holds("is", a, b)
	case "in":
		return contains(b, Simple(a))
	case "not in":
		return !contains(b, Simple(a))
	}
	order := compare(Simple(a), Simple(b))
	return order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && len(op) == 2
}

func compare(a, b any) int {
	if x, y, ok := both(whole, a, b); ok {
		return cmp.Compare(x, y)
	}
	if x, y, ok := both(number, a, b); ok {
		return cmp.Compare(x, y)
	}
	if x, y, ok := both(as[string], a, b); ok {
		return cmp.Compare(x, y)
	}
	x, y, ok := both(as[[]any], a, b)
	if !ok {
		fail("cannot compare %s with %s", typeName(a), typeName(b))
	}
	return slices.CompareFunc(x, y, compare)
}

func as[T any](v any) (T, bool) {
	t, ok := v.(T)
	return t, ok
}

func both[T any](convert func(any) (T, bool), a, b any) (x, y T, ok bool) {
	x, first := convert(a)
	y, second := convert(b)
	return x, y, first && second
}

func contains(in, item any) bool {
	if s, part, ok := both(as[string], Simple(in), item); ok {
		return strings.Contains(s, part)
	}
	switch in := in.(type) {
	case []any:
		return slices.ContainsFunc(in, func(other any) bool { return equal(item, other) })
	case map[string]any:
		_, found := in[Text(item)]
		return found
	}
	fail("cannot look for %s in %s", typeName(item), typeName(in))
	return false
}

func arithmetic(op string, a, b any) any {
	a, b = Simple(a), Simple(b)
	if x, y, ok := both(number, a, b); ok {
		if y == 0 && (op[0] == '/' || op == "%") {
			fail("division by zero")
		}
		estimate := floatArithmetic(op, x, y)
		i, j, exact := both(whole, a, b)
		exact = exact && op != "/" && (op != "**" || j >= 0)
		if math.IsNaN(estimate) || math.IsInf(estimate, 0) || exact && math.Abs(estimate) >= math.MaxInt64 {
			fail("the result of %s is too large, or is not a number", op)
		}
		if exact {
			return wholeArithmetic(op, i, j)
		}
		return estimate
	}
	if format, ok := a.(string); ok && op == "%" {
		return percent(format, b)
	}
	if x, y, ok := both(as[string], a, b); ok && op == "+" {
		allow(float64(len(x) + len(y)))
		return x + y
	}
	if x, y, ok := both(as[[]any], a, b); ok && op == "+" {
		sizeOf(y, 0, sizeOf(x, 0, 0))
		return append(append([]any{}, x...), y...)
	}
	if _, countFirst := whole(a); countFirst && op == "*" {
		a, b = b, a
	}
	if count, ok := whole(b); ok && op == "*" {
		count = max(count, 0)
		allow(float64(sizeOf(a, 0, 0)-15) * float64(count))
		switch a := a.(type) {
		case string:
			return strings.Repeat(a, int(count))
		case []any:
			return slices.Repeat(a, int(count))
		}
	}
	fail("cannot work out %s %s %s", typeName(a), op, typeName(b))
	return nil
}

func floatArithmetic(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "//":
		return math.Floor(x / y)
	case "**":
		return math.Pow(x, y)
	}
	rest := math.Mod(x, y)
	if rest != 0 && (rest < 0) != (y < 0) {
		rest += y
	}
	return rest
}

func wholeArithmetic(op string, x, y int64) int64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "**":
		power := int64(1)
		for ; y > 0; y, x = y/2, x*x {
			if y%2 == 1 {
				power *= x
			}
		}
		return power
	}
	quotient, rest := x/y, x%y
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient, rest = quotient-1, rest+y
	}
	if op == "%" {
		return rest
	}
	return quotient
}

func length(v any) int64 {
	switch v := Simple(v).(type) {
	case string:
		return int64(utf8.RuneCountInString(v))
	case []any:
		return int64(len(v))
	case map[string]any:
		return int64(len(v))
	}
	fail("%s has no length", typeName(v))
	return 0
}

func attribute(of any, name string) any {
	fields, ok := of.(map[string]any)
	if !ok {
		fail("%s has no .%s", typeName(of), name)
	}
	return fields[name]
}

func index(of, key any) any {
	if fields, ok := of.(map[string]any); ok {
		value, found := fields[Text(key)]
		if !found { // the key may be the user's text, so it is not quoted
			fail("the dict has no such key")
		}
		return value
	}
	at, ok := whole(key)
	if !ok {
		fail("cannot index %s by %s", typeName(of), typeName(key))
	}
	size := length(of)
	if at < -size || at >= size {
		fail("the index %d is outside %s of length %d", at, typeName(of), size)
	}
	if s, ok := of.(string); ok {
		return string([]rune(s)[(at+size)%size])
	}
	return of.([]any)[(at+size)%size]
}

func slice(of, from, to, step any) any {
	switch of := of.(type) {
	case string:
		return string(every([]rune(of), from, to, step))
	case []any:
		return every(of, from, to, step)
	}
	fail("cannot slice %s", typeName(of))
	return nil
}

func every[T any](items []T, from, to, step any) []T {
	size := int64(len(items))
	stride, ok := whole(step)
	if step == nil {
		stride = 1
	} else if !ok || stride == 0 {
		fail("a slice's step must be a whole number other than 0")
	}
	stride = max(-size-1, min(stride, size+1))
	first, last := int64(0), size
	if stride < 0 {
		first, last = size-1, -1
	}
	bound := func(given any, otherwise int64) int64 {
		at, ok := whole(given)
		switch {
		case given == nil:
			return otherwise
		case !ok:
			fail("a slice's bounds must be whole numbers")
		case at < 0:
			at += size
		}
		return max(min(first, last), min(at, max(first, last)))
	}
	picked := []T{}
	for at, end := bound(from, first), bound(to, last); stride > 0 && at < end || stride < 0 && at > end; at += stride {
		picked = append(picked, items[at])
	}
	return picked
}
