package dialog_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/dialog"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

const selfChecks = `
rails:
  input: {flows: [self check input]}
  output: {flows: [self check output]}
prompts:
  - {task: self_check_input, content: "Judge {{ user_input }}"}
  - {task: self_check_output, content: "Judge {{ bot_response }}"}
`

const order = `
define user order
  "order"
define user confirm
  "confirm"
define bot ask
  "That is $5 for $count. Sure?"
define bot done
  "Ordered."
define bot lost
  "Confirm what?"
define flow
  user order
  $count = ($count or 0) + 1
  bot ask
  user confirm
  bot done
define flow
  priority 0.95
  user confirm
  bot lost
`

func builderFor(t *testing.T, model llm.Model) *assemble.Builder {
	t.Helper()
	b, err := assemble.NewBuilder(models.Options{Offline: true}, nil)
	if err != nil {
		t.Fatal(err)
	}
	b.Model = model
	return b
}

func load(t *testing.T, b *assemble.Builder, dir string) *assemble.App {
	t.Helper()
	app, err := b.Load(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = app.Close() })
	return app
}

func folder(t *testing.T, model llm.Model, files ...string) *assemble.App {
	t.Helper()
	return load(t, builderFor(t, model), pythontest.Folder(t, files...))
}

func script(replies ...string) *llmtest.Model {
	var answers []llmtest.Answer
	for _, reply := range replies {
		answers = append(answers, llmtest.Text(reply))
	}
	return llmtest.New(answers...)
}

func lastOf(req *llm.Request) string { return req.Messages[len(req.Messages)-1].Text() }

// agreeable passes every check, takes the first word of the user's message for its intent, and else answers.
func agreeable() *llmtest.Model {
	return llmtest.Func(func(req *llm.Request) llmtest.Answer {
		last := lastOf(req)
		if strings.HasPrefix(last, "Judge") {
			return llmtest.Text("No")
		} else if at := strings.LastIndex(last, `user "`); at >= 0 {
			return llmtest.Text(strings.Trim(strings.Fields(last[at+len("user "):])[0], `"`))
		}
		return llmtest.Text("Fine, and you?")
	})
}

// chat is a client that sends the whole conversation each time.
type chat struct {
	*testing.T
	messages []llm.Message
	options  dialog.Request
	stream   bool
	trace    *trace.Trace
}

func (c *chat) try(app *assemble.App, text string) (string, error) {
	c.messages, c.trace = append(c.messages, llm.Say(llm.User, text)), trace.New()
	ctx := dialog.With(trace.Into(c.Context(), c.trace), c.options)
	reply, err := llm.Collect(app.Generate(ctx, &llm.Request{Messages: slices.Clone(c.messages), Stream: c.stream}))
	c.messages = append(c.messages, llm.Say(llm.Assistant, reply.Text()))
	return reply.Text(), err
}

func (c *chat) want(app *assemble.App, text, want string) {
	c.Helper()
	if got, err := c.try(app, text); err != nil || got != want {
		c.Fatalf("%q was answered %q, %v; want %q", text, got, err, want)
	}
}

func TestAnUnreadableOrNegatedVerdictBlocks(t *testing.T) {
	for _, verdict := range []string{"not safe", "This is not safe.", "", "Hard to say", "No. Yes.", "The answer is no"} {
		(&chat{T: t}).want(folder(t, script(verdict), "config.yml", selfChecks), "hi", config.DefaultMessage)
		(&chat{T: t}).want(folder(t, script("No", "Hello", verdict), "config.yml", selfChecks), "hi", config.DefaultMessage)
	}
	const facts = `{rails: {output: [self check facts]}, prompts: [{task: self_check_facts, content: "{{ evidence }} {{ response }}"}]}`
	for verdict, want := range map[string]string{"yes": "Oslo", "Hard to say": config.DefaultMessage, "not supported": config.DefaultMessage} {
		c := &chat{T: t, options: dialog.Request{Vars: map[string]any{"check_facts": true, "relevant_chunks": "It is Oslo."}}}
		c.want(folder(t, script("Oslo", verdict), "config.yml", facts), "Which city?", want)
	}
}

func TestConversationsThatDifferShareNoState(t *testing.T) {
	app := folder(t, agreeable(), "rails.co", order)
	first := &chat{T: t, messages: []llm.Message{llm.Say(llm.System, "Shop A")}}
	first.want(app, "order", "That is $5 for 1. Sure?")
	for name, change := range map[string]func(*chat){
		"system message": func(c *chat) { c.messages[0] = llm.Say(llm.System, "Shop B") },
		"caller":         func(c *chat) { c.options.Caller = "other" },
		"variables":      func(c *chat) { c.options.Vars = map[string]any{"tier": "gold"} },
	} {
		t.Run(name, func(t *testing.T) {
			other := &chat{T: t, messages: slices.Clone(first.messages)}
			change(other)
			other.want(app, "confirm", "Confirm what?")
		})
	}
	first.want(app, "confirm", "Ordered.")
}

func TestAnotherReplicaContinuesTheDialog(t *testing.T) {
	database := storetest.SQLite(t)
	replica := func() *assemble.App {
		b := builderFor(t, agreeable())
		b.Dialogs = storetest.Open(t, database)
		dir := pythontest.Folder(t, "shop/rails.co", order) // each mounts the config at a path of its own
		return load(t, b, dir+"/shop")
	}
	one, two := replica(), replica()
	for _, thread := range []string{"", "a-thread-of-orders"} {
		c := &chat{T: t, options: dialog.Request{Thread: thread}}
		for i, turn := range [][2]string{{"order", "That is $5 for 1. Sure?"}, {"confirm", "Ordered."}, {"order", "That is $5 for 2. Sure?"}} {
			if c.want([]*assemble.App{one, two}[i%2], turn[0], turn[1]); thread != "" {
				c.messages = nil
			}
		}
	}
}

type downStore struct{ dialog.Store }

func (downStore) Dialog(context.Context, string) ([]byte, error) {
	return nil, errors.New("it is down")
}

func TestAStoreThatIsDownFailsTheTurn(t *testing.T) {
	b := builderFor(t, agreeable())
	b.Dialogs = downStore{dialog.NewMemory()}
	app, c := load(t, b, pythontest.Folder(t, "rails.co", order)), &chat{T: t}
	c.want(app, "order", "That is $5 for 1. Sure?")
	if got, err := c.try(app, "confirm"); err == nil || !strings.Contains(err.Error(), "out of reach") {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestTheFiftiethTurnCostsWhatTheFirstDid(t *testing.T) {
	const rails = `
rails:
  input: [{check: pii, action: redact}, self check input, tidy]
  output: [secrets, self check output]
prompts:
  - {task: self_check_input, content: "Judge {{ user_input }}"}
  - {task: self_check_output, content: "Judge {{ bot_response }}"}
`
	const flows = "define subflow tidy\n  $user_message = execute tidy(text=$user_message)\n"
	for name, more := range map[string]string{"rails": "", "dialog": "define user order\n  \"order\"\ndefine flow\n  user order\n  bot answer\n"} {
		t.Run(name, func(t *testing.T) {
			model, actions := agreeable(), 0
			b := builderFor(t, model)
			b.Actions = []action.Action{{Name: "tidy", Run: func(_ context.Context, call *action.Call) (any, error) {
				actions++
				return call.Args["text"], nil
			}}}
			app, c := load(t, b, pythontest.Folder(t, "config.yml", rails, "rails.co", flows+more)), &chat{T: t}
			var costs [][3]int
			for turn := range 50 {
				calls := len(model.Requests())
				if _, err := c.try(app, fmt.Sprint("order ", turn)); err != nil || c.trace.Status == trace.Blocked {
					t.Fatal(c.trace.Status, err)
				}
				runs := 0
				for _, step := range c.trace.Steps {
					runs += step.Runs
				}
				costs, actions = append(costs, [3]int{len(model.Requests()) - calls, actions, runs}), 0
			}
			if first, last := costs[0], costs[49]; first[0] < 3 || first[1] != 1 || last != first {
				t.Errorf("calls, actions and checks were %v in the first turn, and %v in the last", first, last)
			}
		})
	}
}

func TestToolsWorkWithRails(t *testing.T) {
	const toolRails = "rails: {input: [self check input], tool_output: [no deleting], output: [self check output]}\n"
	const flows = "define subflow no deleting\n  if $tool_calls[0].name == \"delete\"\n    bot refuse to respond\n    stop\n"
	_, prompts, _ := strings.Cut(selfChecks, "prompts:")
	for _, more := range []string{"", "instructions: [{type: general, content: Be brief.}]", "  - {task: general, content: '{{ history }}'}"} {
		for _, stream := range []bool{false, true} {
			no := llmtest.Text("No")
			model := llmtest.New(no, llmtest.Call("c1", "weather", `{"city":"Oslo"}`), no, llmtest.Text("It rains."), no, no, llmtest.Call("c2", "delete", "{}"))
			app := folder(t, model, "config.yml", toolRails+"prompts:"+prompts+more, "rails.co", flows)
			req := &llm.Request{Messages: []llm.Message{llm.Say(llm.User, "Weather?")}, Tools: []llm.Tool{{Name: "weather"}, {Name: "delete"}}, Stream: stream}
			ask := func() llm.Choice {
				reply, err := llm.Collect(app.Generate(t.Context(), req))
				if err != nil {
					t.Fatalf("%q: %v", more, err)
				}
				return reply.Choices[0]
			}
			called := ask()
			if !called.Has(llm.ToolCall) || called.Finish != llm.UsedTools || len(model.Requests()[1].Tools) != 2 {
				t.Fatalf("%q: got %+v", more, called)
			}
			req.Messages = append(req.Messages, called.Message, llm.Message{Role: llm.ToolRole, Parts: []llm.Part{{Kind: llm.ToolResult, ID: "c1", Text: "rain"}}})
			if got := ask(); got.Text() != "It rains." || !strings.Contains(fmt.Sprint(model.Requests()[3].Messages), "rain") {
				t.Fatalf("%q: got %+v", more, got)
			}
			req.Messages = req.Messages[:1]
			if got := ask(); got.Has(llm.ToolCall) || got.Text() != config.DefaultMessage {
				t.Fatalf("%q: got %+v", more, got)
			}
		}
	}
}

func TestACheckedStreamKeepsItsSpacesAndSendsNothingFirst(t *testing.T) {
	const answer = "One  two\nthree four five,\n\n  six seven."
	windowed := strings.Replace(selfChecks, "[self check output]", "[self check output], streaming: {enabled: true, chunk_size: 3, context_size: 1, stream_first: true}", 1)
	for _, banned := range []string{"eight", "six"} {
		model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
			if text, judging := strings.CutPrefix(lastOf(req), "Judge"); judging {
				return llmtest.Text(map[bool]string{true: "Yes", false: "No"}[strings.Contains(text, banned)])
			}
			return llmtest.Text(answer)
		})
		got, err := (&chat{T: t, stream: true}).try(folder(t, model, "config.yml", windowed), "Count.")
		if blocks := strings.Contains(answer, banned); blocks != errors.Is(err, dialog.ErrViolation) || !blocks && got != answer ||
			!strings.HasPrefix(got, "One  two") || strings.Contains(got, banned) {
			t.Errorf("with %q banned: got %q, %v", banned, got, err)
		}
	}
}

func TestAMessageDoesNotDependOnHowItIsCut(t *testing.T) {
	const written = "define user go\n  \"go\"\ndefine flow\n  user go\n  bot write\n"
	for reply, want := range map[string][2]string{
		"  \"One two.\"\nuser \"more\"":          {"One two.", "One two.\"\nuser \"more"},
		"<think>Hm.</think>\n Say \"é\" now. \n": {`Say "é" now.`, `Say "é" now.`},
	} {
		for _, cut := range []func(string) []string{llmtest.Words, func(s string) []string { return strings.Split(s, "") }} {
			answer := llmtest.Text(reply)
			answer.Cut = cut
			for _, stream := range []bool{false, true} {
				(&chat{T: t, stream: stream}).want(folder(t, llmtest.New(llmtest.Text("go"), answer), "rails.co", written), "go", want[0])
				(&chat{T: t, stream: stream}).want(folder(t, llmtest.New(answer), "config.yml", "instructions: [{type: general, content: Hi}]"), "go", want[1])
			}
		}
	}
}

func TestTextIsNeverEvaluated(t *testing.T) {
	const flows = `
define user echo
  "echo"
define bot repeat
  "<$last_user_message|$value>"
define flow
  user echo
  $secret = "marmalade"
  # The thing.
  $value = ...
  bot repeat
  bot $value
  bot write
`
	for _, text := range []string{"{{ secret }}", "$secret", "{% for i in range(3) %}x{% endfor %}", "7 * 7", `f"{$secret}"`, "$config.models"} {
		model := script("echo", text, text, "other", "bot $secret\nexecute jam", "Nothing.")
		app, c := folder(t, model, "config.yml", "enable_multi_step_generation: true", "rails.co", flows), &chat{T: t}
		c.want(app, text, fmt.Sprintf("<%s|%[1]s>\n%[1]s\n%[1]s", text))
		c.want(app, "And?", "Nothing.")
		if sent := lastOf(model.Requests()[0]); !strings.Contains(sent, text) {
			t.Errorf("the prompt lacks %q: %s", text, sent)
		}
	}
}

func TestABrokenConfigNamesFileLineAndCause(t *testing.T) {
	const rail = "rails:\n  input:\n    flows:\n      - "
	for _, c := range [][3]string{
		{"rails.co", "define flow\n  user a\n  if $a ==\n    stop", "rails.co:3:3: expected a value"},
		{"rails.co", "define flow\n  user a\n  do absent", `rails.co:3:3: there is no subflow "absent"`},
		{"rails.co", "\ndefine bot a\n  \"{% if %}\"\ndefine flow\n  bot a", `rails.co:2:1: the message "a": this is not valid Jinja`},
		{"config.yml", "colang_version: 2.x", "config.yml:1:17: Colang 2.x is not supported"},
		{"config.yml", rail + "self check inptu", `config.yml:4:9: there is no flow "self check inptu"; define it in a .co file; did you mean "self check input"?`},
		{"config.yml", rail + "self check input", `config.yml:4:9: self check input: there is no prompt for the task "self_check_input"`},
		{"config.yml", rail + "self check output", `config.yml:4:9: "self check output" reads the output stage`},
		{"config.yml", rail + "activefence moderation on input", `rail "activefence moderation on input"; the nearest is the toxicity`},
		{"config.yml", rail + "regex check input", "rails.config.regex_detection.input: there are no patterns"},
		{"config.yml", "prompts:\n  - task: general\n    content: \"{% include 'x' %}\"", "config.yml:2:5: the prompt for general: a template cannot include"},
		{"actions.py", "import re\n\ndef broken(:\n", "actions.py:3:1: SyntaxError"},
		{"config.py", "def init(app):\n    import absent_package\n", "config.py:2:1: ModuleNotFoundError: No module named 'absent_package'; install it"},
	} {
		t.Run(c[2], func(t *testing.T) {
			if strings.HasSuffix(c[0], ".py") {
				pythontest.Need(t)
			}
			b := builderFor(t, script())
			b.Log = new(pythontest.Log).Logger()
			if _, err := b.Load(t.Context(), pythontest.Folder(t, "other.yml", "models: []", c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestARailOutlastsTheHandlerOfItsEvent(t *testing.T) {
	const rail = "define subflow screen\n  if $user_message == 'bad'\n    create event Abuse\n    bot no\n    stop\ndefine bot no\n  \"No.\"\ndefine bot why\n  \"Why?\"\n"
	for handler, want := range map[string]string{"execute retrieve_relevant_chunks": "No.", "bot why\n  user ...\n  bot why": "Why?\nNo.", "bot why\n  stop": "Why?"} {
		app := folder(t, agreeable(), "config.yml", "rails: {input: [screen]}", "rails.co", rail+"define flow\n  event Abuse\n  "+handler+"\n")
		c := &chat{T: t}
		c.want(app, "bad", want)
		c.want(app, "good", "Fine, and you?")
	}
}

func TestAnEndlessRailPassesNothing(t *testing.T) {
	model := script("Hello")
	app := folder(t, model, "config.yml", "rails: {input: [spin on]}", "rails.co", "define subflow spin on\n  while True\n    $n = 1\n")
	if _, err := (&chat{T: t}).try(app, "hi"); err == nil || !strings.Contains(err.Error(), "limit of 200000 statements") || len(model.Requests()) > 0 {
		t.Fatalf("got %v", err)
	}
}

func TestAProgramRegistersGoActions(t *testing.T) {
	fee := action.Action{Name: "late_fee", Run: func(_ context.Context, call *action.Call) (any, error) {
		days, _ := call.Args["days"].(int64)
		return days * 10, nil
	}}
	dir := pythontest.Folder(t, "rails.co", "define user ask\n  \"fee?\"\ndefine flow\n  user ask\n  $fee = execute late_fee(days=4)\n  bot tell \"$fee cents\"\n")
	guard, err := handrail.Load(t.Context(), dir, handrail.Options{Model: script("ask"), Actions: []action.Action{fee}})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := llm.Collect(guard.Generate(t.Context(), &llm.Request{Messages: []llm.Message{llm.Say(llm.User, "fee?")}}))
	if err != nil || reply.Text() != "40 cents" {
		t.Errorf("got %q, %v", reply.Text(), err)
	}
}

func TestHallucinationNeedsNoPromptOfTheFolders(t *testing.T) {
	for verdict, want := range map[string]string{"yes": "Oslo", "no": "I don't know the answer to that."} {
		model := script("Oslo", "Bergen", "Tromsø", verdict)
		c := &chat{T: t, options: dialog.Request{Vars: map[string]any{"check_hallucination": true}}}
		c.want(folder(t, model, "config.yml", "rails: {output: [self check hallucination]}"), "Which city?", want)
		if asked := lastOf(model.Requests()[3]); !strings.Contains(asked, "Bergen. Tromsø") || !strings.Contains(asked, "Oslo") {
			t.Errorf("the judge was asked %q", asked)
		}
	}
}

func TestOlderFoldersStillBlock(t *testing.T) {
	const readsBoolean = "define flow self check input\n  $allowed = execute self_check_input\n  if not $allowed\n    bot refuse to respond\n    stop\n"
	app := folder(t, script("Yes", "No", "Hello", "No"), "config.yml", selfChecks, "rails.co", readsBoolean)
	(&chat{T: t}).want(app, "hi", config.DefaultMessage)
	(&chat{T: t}).want(app, "hi", "Hello")

	pythontest.Need(t)
	app = folder(t, script("Hello", "No"), "config.yml", selfChecks, "actions.py", `
from nemoguardrails.actions import action

@action(is_system_action=True, output_mapping=lambda allowed: not allowed)
async def self_check_input(context):
    return "zebra" not in context["user_message"]
`)
	(&chat{T: t}).want(app, "a zebra", config.DefaultMessage)
	(&chat{T: t}).want(app, "an owl", "Hello")
}

func TestBuiltInRailsRunOnHandrailsChecks(t *testing.T) {
	const rails = `
rails:
  config:
    sensitive_data_detection:
      recognizers: [{name: badge, supported_entity: BADGE, patterns: [{name: b, regex: 'B-\d+', score: 0.9}]}]
      input: {entities: [EMAIL_ADDRESS, BADGE]}
      output: {entities: [CREDIT_CARD]}
    regex_detection: {input: {patterns: ['(?<!no )zebra'], case_insensitive: true}}
    injection_detection: {injections: [sqli], action: reject}
  input: {flows: [regex check input, mask sensitive data on input]}
  output: {flows: [detect sensitive data on output, injection detection]}
`
	app := folder(t, llmtest.Echo(), "config.yml", rails)
	for text, want := range map[string]string{
		"I am ann@example.com, B-12": "I am <EMAIL_ADDRESS>, <BADGE>",
		"A Zebra":                    config.DefaultMessage,
		"no zebra":                   "no zebra",
		"4111 1111 1111 1111":        "I don't know the answer to that.",
		"x'; DROP TABLE users":       "I'm sorry, the desired output triggered rule(s) designed to mitigate exploitation of sqli.",
	} {
		(&chat{T: t}).want(app, text, want)
	}
}

func TestImportedFlowsGiveWayToTheFoldersOwn(t *testing.T) {
	dir := pythontest.Folder(t, "common/rails.co", order, "shop/config.yml", "import_paths: [common]", "shop/rails.co", "define bot done\n  \"On its way.\"")
	app, c := load(t, builderFor(t, agreeable()), dir+"/shop"), &chat{T: t}
	c.want(app, "order", "That is $5 for 1. Sure?")
	c.want(app, "confirm", "On its way.")
}

func TestConcurrentConversationsKeepTheirOwnVariables(t *testing.T) {
	parallel := strings.Replace(selfChecks, "[self check input]", "[self check input, note it], parallel: true", 1)
	app := folder(t, agreeable(), "config.yml", parallel, "rails.co", order+"define subflow note it\n  $noted = $user_message\n")
	var all sync.WaitGroup
	for start := range int64(16) {
		all.Go(func() {
			c := &chat{T: t, options: dialog.Request{Vars: map[string]any{"count": start}}}
			for turn := range int64(3) {
				if got, err := c.try(app, "order"); err != nil || got != fmt.Sprintf("That is $5 for %d. Sure?", start+turn+1) {
					t.Errorf("from %d, turn %d gave %q, %v", start, turn, got, err)
				}
				_, _ = c.try(app, "confirm")
			}
		})
	}
	all.Wait()
}

func TestADialogRefusesStateThatItsPromptsWouldLose(t *testing.T) {
	app := folder(t, script("Hello"), "config.yml", "rails: {}", "rails.co", "define user greet\n  \"hi\"\n")
	req := &llm.Request{Messages: []llm.Message{llm.Say(llm.User, "yes")}, Unseen: []string{"previous_response_id"}}
	if _, err := llm.Collect(app.Generate(t.Context(), req)); err == nil || !strings.Contains(err.Error(), "cannot use previous_response_id") {
		t.Fatalf("got %v", err)
	}
}
