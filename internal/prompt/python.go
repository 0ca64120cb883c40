package prompt

import (
	"maps"
	"slices"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"

	"github.com/handrail-llm/handrail/internal/colang"
)

// methods gives texts the methods that they have in flows, which are closer to Python's than the
// library's. Its format stays, since that knows more forms.
func methods() exec.Methods {
	ofText := map[string]exec.Method[string]{}
	for _, name := range colang.Methods() {
		ofText[name] = func(self string, _ *exec.Value, params *exec.VarArgs) (any, error) {
			args, err := colang.Value(plain(params))
			if err != nil {
				return nil, err
			}
			return colang.CallMethod(name, self, args.([]any))
		}
	}
	ofText["format"], _ = builtins.Methods.Str.Get("format")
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
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(params.KwArgs))) { // sep comes before maxsplit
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
