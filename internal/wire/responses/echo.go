package responses

import (
	"bytes"
	"slices"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// echoed lists the members of a request that a response repeats and that a rail may have changed.
var echoed = []string{
	"instructions", "tools", "previous_response_id", "metadata", "user", "safety_identifier", "prompt_cache_key", "prompt", "text",
}

// RestoreEchoes implements [wire.Echoer].
func (p Protocol) RestoreEchoes(req *llm.Request, response jsondoc.Value, patch *jsondoc.Patch) {
	body, own := wire.Body(p, req)
	if !own {
		return
	}
	for echo := range response.Children() {
		at := slices.IndexFunc(echoed, echo.HasKey)
		if at < 0 {
			continue
		}
		switch key, sent := echoed[at], body.Get(echoed[at]); {
		case sent.Exists() && !echo.Exists():
			if key == "previous_response_id" || key == "instructions" && !sent.Empty() {
				patch.Replace(echo, sent.Raw())
			}
		case sent.Exists():
			restore(patch, echo, sent)
		case echo.Empty():
		case key == "instructions":
			patch.Replace(echo, []byte("null"))
		case key == "tools":
			patch.Replace(echo, []byte("[]"))
		}
	}
}

// restore puts the caller's own values back where the echo differs. Members that the provider
// filled in or left out stay so, which keeps the answer to an unedited request as it came.
func restore(patch *jsondoc.Patch, echo, sent jsondoc.Value) {
	switch kind := echo.Kind(); {
	case !echo.Exists() || !sent.Exists() || bytes.Equal(echo.Raw(), sent.Raw()):
	case kind != sent.Kind() || kind == jsondoc.String && echo.Str() != sent.Str():
		patch.Replace(echo, sent.Raw())
	case kind == jsondoc.Object:
		members := map[string]jsondoc.Value{}
		for member := range sent.Children() {
			members[member.Key()] = member
		}
		for member := range echo.Children() {
			restore(patch, member, members[member.Key()])
		}
	case kind == jsondoc.Array:
		echoes, items := slices.Collect(echo.Children()), slices.Collect(sent.Children())
		if len(echoes) != len(items) {
			patch.Replace(echo, sent.Raw())
			return
		}
		for i := range echoes {
			restore(patch, echoes[i], items[i])
		}
	}
}
