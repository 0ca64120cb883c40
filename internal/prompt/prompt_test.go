package prompt_test

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/prompt"
)

var conversation = prompt.History{
	{Type: prompt.UserMessage, Text: "hi"}, {Type: prompt.UserIntent, Text: "greet"}, {Type: prompt.BotIntent, Text: "welcome"},
	{Type: prompt.BotMessage, Text: "Hello."}, {Type: prompt.UserMessage, Text: "{{ 1 + 1 }}"},
}

func TestTemplatesGiveWhatJinjaGives(t *testing.T) {
	vars := map[string]any{"s": "hello world", "n": int64(2), "history": conversation, "d": map[string]any{"a": 1, "b": 2, "c": 3}}
	for source, want := range map[string]string{
		"{{ s.split()[0] }} {{ s.split('o', maxsplit=1)[1] }} {{ s.split() | length }} {{ s[-1] }}":                                   "hello  world 2 d",
		"{{ s.find('w') + 1 }} {{ '-'.join(s.split()) }} {{ s.startswith('he') }}":                                                    "7 hello-world True",
		"{{ '%.2f' | format(n) }} {{ '%s-%s' | format(1, s) }} {{ '%d%%' % n }} {{ '{:.1f}'.format(2.5) }}":                           "2.00 1-hello world 2% 2.5",
		"{{ '{:,.2f} {x:.0%} {}'.format(1234.5, s, x=0.5) }} {{ ['b', 'c', 'a'] | reverse | join }} {{ 'ab' | reverse }}":             "1,234.50 50% hello world acb ba",
		"{% set o = [{'id': 'a', 'p': 2}, {'id': 'b', 'p': 10}] %}{{ (o | min(attribute='p')).id }}{{ (o | max(attribute='p')).id }}": "ab",
		"{{ 2.5 | round }} {{ 2.675 | round(2) }} {{ 2.26 | round(precision=1) }} {{ n | round(2) }} {{ 2.1 | round(0, 'ceil') }}":    "2.0 2.67 2.3 2 3.0",
		"{% for k, v in d | items %}{{ k }}{{ v }}{% endfor %}":                                                                       "a1b2c3",
		"{{ history | colang | remove_text_messages }}":                                                                               "user greet\nbot welcome\nuser \"{{ 1 + 1 }}\"\n",
		"{% for e in history %}{{ e.script }}{{ e.intent }};{% endfor %}":                                                             ";greet;welcome;Hello.;;",
	} {
		template, err := prompt.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := template.Render(vars); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", source, got, err, want)
		}
	}
}
