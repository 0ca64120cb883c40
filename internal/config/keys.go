package config

import "github.com/handrail-llm/handrail/check"

// configKeys are the keys at the top of a file.
var configKeys = append(keys[loader]{
	{"models", listOf(modelKeys.form("type")), "The model being guarded, and those that rails ask.", (*loader).addModels},
	{"rails", strict(stageKeys.form()), "The rails of each stage, in the order in which they act.",
		func(l *loader, v *node) { stageKeys.apply(l, v) }},
	pluginsKey,
	knowledgeKey,
	{"context", listOf(either(aString, markerKeys.form("template"))),
		"How the application pastes documents and history into messages: names of presets, or templates.", (*loader).addMarkers},
	{"unreadable", oneOf("allow", "block"), "Whether to refuse requests with images, audio or files, which no check can read. The default is allow.",
		setting(func(c *Config, v *node) { c.BlockUnreadable = v.is("block") })},
	{"unseen", oneOf("allow", "block"), "Whether to refuse requests that use state or tools held by the provider. The default is allow.",
		setting(func(c *Config, v *node) { c.BlockUnseen = v.is("block") })},
	{"mask", maskKeys.form(), "How masked values are put back.", func(l *loader, v *node) { maskKeys.apply(l, v) }},
	{"embeddings", oneOf("forward", "guard"), "Whether the input rails run on /v1/embeddings. The default is forward.",
		setting(func(c *Config, v *node) { c.GuardEmbeddings = v.is("guard") })},
	{"on_block", oneOf("reply", "error"), "Whether a block is an answer with the rail's message, or a 400. The default is reply.",
		setting(func(c *Config, v *node) { c.ErrorOnBlock = v.is("error") })},
	{"audit", oneOf("required", "best_effort"), "Whether the gateway fails a request whose block or edit it cannot put on record. The default is required.",
		setting(func(c *Config, v *node) { c.AuditBestEffort = v.is("best_effort") })},
	{"max_text", aSize, "The most text that one request or one answer may hold. The default is 16MB.",
		setting(func(c *Config, v *node) { c.MaxText = v.value.(int) })},
}, dialogKeys...)

var maskKeys = keys[loader]{
	{"restore_in_urls", aBoolean, "Put masked values back inside URLs too, where a link can carry them away.",
		setting(func(c *Config, v *node) { c.RestoreInURLs = v.is(true) })},
}

var stageKeys = append(keys[loader]{
	stageKey("input", check.StageInput, "Rails on what the user wrote."),
	stageKey("retrieval", check.StageRetrieval, "Rails on the documents given to the model."),
	stageKey("tool_call", check.StageToolCall, "Rails on what the model asks a tool to do."),
	stageKey("tool_result", check.StageToolResult, "Rails on what a tool returned."),
	stageKey("output", check.StageOutput, "Rails on what the model answered."),
	// NeMo Guardrails names these from the model's side: a call is the model's output.
	stageKey("tool_output", check.StageToolCall, "NeMo Guardrails' name for tool_call."),
	stageKey("tool_input", check.StageToolResult, "NeMo Guardrails' name for tool_result."),
}, dialogRailKeys...)

func stageKey(name string, stage check.Stage, doc string) key[loader] {
	rails := listOf(&schema{Ref: railRef})
	long := keys[loader]{
		{"flows", rails, "The rails, in the order in which they act.", func(l *loader, v *node) { l.addRails(stage, v) }},
		{"parallel", aBoolean, "Run the slow rails that only judge at once.",
			func(l *loader, v *node) { l.config.Parallel[stage] = v.is(true) }},
	}
	if stage == check.StageOutput {
		long = append(long, streamingKey)
	}
	return key[loader]{name, either(rails, strict(long.form())), doc, func(l *loader, v *node) {
		if first := l.claim("rails."+string(stage), v); first != nil && first.pos.File != v.pos.File && first.shape == mapping && v.shape == mapping {
			// NeMo Guardrails loads such a folder, and drops the rails of one file.
			l.warnf(v.keyPos, "the %s stage is also given at %s, so the rails of both run; put them in one list", stage, first.keyPos)
		} else if first != nil {
			l.errorf(v.keyPos, "the %s stage is also given at %s; put its rails in one list, so that their order is plain", stage, first.keyPos)
		}
		if v.shape == list {
			l.addRails(stage, v)
		} else {
			long.apply(l, v)
		}
	}}
}

var markerKeys = keys[Marker]{
	{"template", aString, "The message as the application writes it. {documents}, {history} and {question} stand where it pastes those, and {...} for text of its own that varies.",
		func(m *Marker, v *node) { m.Template = v.text }},
	{"role", oneOf("system", "user"), "The messages in which to look for the template. The default is both.",
		func(m *Marker, v *node) { m.Role = v.text }},
	{"separator", aString, "What stands between two documents, or two messages of the history.",
		func(m *Marker, v *node) { m.Separator = v.text }},
	{"helper", aBoolean, "The template is that of a call which the framework makes for itself.",
		func(m *Marker, v *node) { m.Helper = v.is(true) }},
	{"always", aBoolean, "The application wraps every last user message in the template, so a user cannot have typed it.",
		func(m *Marker, v *node) { m.Always = v.is(true) }},
}

func (l *loader) addMarkers(markers *node) {
	for _, n := range markers.children {
		marker := Marker{Pos: n.pos}
		if n.shape == scalar {
			marker.Preset = n.text
		} else {
			markerKeys.apply(&marker, n)
		}
		l.config.Context = append(l.config.Context, marker)
	}
}

// setting is for a key with one value, on which the files of a folder must agree.
func setting(set func(*Config, *node)) func(*loader, *node) {
	return func(l *loader, v *node) {
		if first := l.claim(v.key, v); first != nil && !first.is(v.value) {
			l.errorf(v.keyPos, "%s has another value at %s; keep one", v.key, first.keyPos)
		}
		set(l.config, v)
	}
}
