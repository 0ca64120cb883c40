package prompt

import (
	"maps"
	"slices"
	"strconv"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"

	"github.com/handrail-llm/handrail/internal/colang"
)

// methods gives texts the methods that they have in flows, which are closer to Python's than the
// library's.
func methods() exec.Methods {
	ofText := map[string]exec.Method[string]{}
	for _, name := range colang.Methods() {
		ofText[name] = func(self string, _ *exec.Value, params *exec.VarArgs) (any, error) {
			args, err := colang.Value(plain(params))
			if err != nil {
				return nil, err
			}
			all, named := args.([]any), map[string]any{}
			for i, key := range argumentNames(params) {
				named[key] = all[len(params.Args)+i]
			}
			return colang.CallMethod(name, self, all, named)
		}
	}
	all := builtins.Methods
	all.Str = exec.NewMethodSet(ofText)
	return all
}

// plain returns a call's arguments, with any that have a name last.
func plain(params *exec.VarArgs) []any {
	args := []any{}
	for _, arg := range params.Args {
		args = append(args, arg.ToGoSimpleType(false))
	}
	for _, name := range argumentNames(params) {
		args = append(args, params.KwArgs[name].ToGoSimpleType(false))
	}
	return args
}

// percentOf returns a filter that formats as Python's % does, where the library's would use Go's verbs.
func percentOf(values func(*exec.VarArgs) any) exec.FilterFunction {
	return func(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		given, err := colang.Value(values(args))
		text := ""
		if err == nil {
			text, err = colang.Percent(in.String(), given)
		}
		if err != nil {
			return exec.AsValue(err)
		}
		return exec.AsValue(text)
	}
}

func argumentNames(params *exec.VarArgs) []string {
	names := slices.Sorted(maps.Keys(params.KwArgs))
	slices.Reverse(names) // sep comes before maxsplit
	return names
}

// reverse stands in for the library's filter, which sorts a list first.
func reverse(e *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
	if !in.IsList() {
		return library("reverse")(e, in, params)
	}
	reversed := make([]any, in.Len())
	for i := range reversed {
		reversed[len(reversed)-1-i] = in.Index(i).Interface()
	}
	return exec.AsValue(reversed)
}

// extreme is min or max by an attribute, which gives the item where the library's gives the attribute.
func extreme(name string) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
		attribute := params.KwArgs["attribute"]
		if attribute == nil || !in.IsList() {
			return library(name)(e, in, params)
		}
		keys := library("map")(e, in, &exec.VarArgs{KwArgs: map[string]*exec.Value{"attribute": attribute}})
		best := library(name)(e, keys, exec.NewVarArgs())
		for i := 0; !best.IsError() && i < keys.Len(); i++ {
			if keys.Index(i).String() == best.String() {
				return in.Index(i)
			}
		}
		return best
	}
}

// round takes a half to the even side, as Python does, and leaves a whole number whole.
func round(e *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
	places := params.GetKeywordArgument("precision", params.First()).Integer()
	switch {
	case !in.IsNumber() || len(params.Args) > 1 || params.KwArgs["method"] != nil || places < 0 || places > 17:
		return library("round")(e, in, params)
	case in.IsInteger():
		return in
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(in.Float(), 'f', places, 64), 64) // it was just written
	return exec.AsValue(rounded)
}

// items gives a dict's pairs in the order of their keys, where the library's order is random.
func items(e *exec.Evaluator, in *exec.Value, params *exec.VarArgs) *exec.Value {
	if _, unordered := in.Interface().(map[string]any); unordered {
		return library("dictsort")(e, in, params)
	}
	return library("items")(e, in, params)
}

func library(name string) exec.FilterFunction {
	filter, _ := builtins.Filters.Get(name)
	return filter
}
