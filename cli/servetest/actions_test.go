//go:build linux

package servetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const sayingFlow = "define subflow act\n  $said = execute act(text=$user_message)\n  bot $said\n  stop\n"

// withAction serves a config whose input rail runs actions.py's act, and says what it returns.
func withAction(t *testing.T, code string) *process {
	s := withPython(t)
	s.write("config.yml", "rails: {input: {flows: [act]}}")
	s.write("rails.co", sayingFlow)
	s.write("actions.py", "import asyncio, os, threading\nfrom nemoguardrails.actions import action\n"+code)
	return s.serve()
}

func TestFiftyActionsThatWaitOverlap(t *testing.T) {
	for name, code := range map[string]string{
		"on threads": `
everyone = threading.Barrier(50)
@action()
def act(text, context):
    everyone.wait(30)
    return f"<{text} {context['user_message']}>"`,
		"as coroutines": `
waiting = []
@action()
async def act(text, context):
    waiting.append(text)
    while len(waiting) < 50:
        await asyncio.sleep(0.01)
    return f"<{text} {context['user_message']}>"`,
	} {
		t.Run(name, func(t *testing.T) {
			p := withAction(t, code)
			var requests sync.WaitGroup
			for i := range 50 {
				requests.Go(func() { p.has(p.chat(fmt.Sprint("n", i)).body, fmt.Sprintf("n%d n%[1]d", i)) })
			}
			requests.Wait()
		})
	}
}

func TestAnActionsStateLastsUntilItsWorkerEnds(t *testing.T) {
	p := withAction(t, `
calls = 0
@action()
def act(text):
    global calls
    calls += 1
    print("called with", text)
    if text == "exit":
        os._exit(1)
    return f"call {calls // int(text)}"`)
	const apology = "an internal error has occurred"
	for _, turn := range [][2]string{{"1", "call 1"}, {"0", apology}, {"1", "call 3"}, {"exit", apology}, {"1", "call 1"}} {
		p.wants(200, p.chat(turn[0]), turn[1])
	}
	p.logs("a Python worker ended", "called with 1", "ZeroDivisionError", "actions.py")
	if n := len(p.model.Requests()); n > 0 {
		t.Errorf("%d requests got past the rail", n)
	}
}

func TestAStoreForThreadsIsTaken(t *testing.T) {
	p := withAction(t, `from nemoguardrails.server.api import register_datastore
from nemoguardrails.server.datastore.redis_store import RedisStore
register_datastore(RedisStore("redis://unused"))
@action()
def act(text): return "loaded"
`)
	p.wants(200, p.chat("hi"), "loaded")
}

func TestActionsInAFolderOfConfigsAreWatched(t *testing.T) {
	s := withPython(t)
	s.must(os.Remove(filepath.Join(s.config, "config.yml")))
	s.write("a/config.yml", "rails: {input: {flows: [act]}}")
	s.write("a/rails.co", sayingFlow)
	p := s.serve()
	const action = "from nemoguardrails.actions import action\n@action()\ndef act(text):\n    "
	for _, change := range [][3]string{
		{"a/actions/own.py", action + "return 'first'", "first"},
		{"a/actions/own.py", action + "import helper; return helper.word", "internal error"},
		{"a/helper.py", "word = 'second'", "second"},
		{"a/helper.py", "word = 'third'", "third"},
	} {
		s.write(change[0], change[1])
		p.eventually("the answer has "+change[2], func() bool {
			return strings.Contains(p.call("/c/a/v1/chat/completions", chatBody("hi")).body, change[2])
		})
	}
}

func TestATurnOnWhichARailFailedIsLeftOut(t *testing.T) {
	for _, rail := range []string{"act", "{flow: act, history: true}"} {
		t.Run(rail, func(t *testing.T) {
			s := withPython(t)
			s.write("config.yml", "rails: {input: {flows: ["+rail+"]}}")
			s.write("rails.co", "define subflow act\n  $ok = execute act(text=$user_message)\n  if not $ok\n    bot refuse to respond\n    stop\n")
			s.write("actions.py", "from nemoguardrails.actions import action\n@action()\ndef act(text):\n    if 'boom' in text: raise ValueError(text)\n    return True")
			p := s.serve()
			inThread := func(text string) reply {
				return p.call("/v1/chat/completions", `{"guardrails":{"thread_id":"sixteen-letters-long"},`+chatBody(text)[1:])
			}
			p.wants(200, inThread("boom ann@example.com"), "an internal error has occurred")
			p.wants(200, inThread("hello"), `"hello"`)
			s.lacks(fmt.Sprint(s.model.Requests()[0].Messages), "boom")
			p.stop()
			p.logs("ValueError: boom [EMAIL_ADDRESS]")
			s.lacks(p.log(), "ann@")
		})
	}
}
