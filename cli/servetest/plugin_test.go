//go:build linux

package servetest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/handrail-llm/handrail/internal/python"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
)

func withPython(t *testing.T) *site {
	s := newSite(t)
	s.env = []string{python.Variable + "=" + pythontest.Need(t), "PATH=" + os.Getenv("PATH")}
	return s
}

// signing writes a plugin that ends each answer with a word from its library, and its worker's pid.
func (s *site) signing(word string) {
	s.write("p/python-lib/words.py", "word = '"+word+"'")
	s.write("p/python-guardrails/sign/guardrail.json", `{"operatesOnResponses": true}`)
	s.write("p/python-guardrails/sign/guardrail.py", `import os, re, words
from dataiku.llm.guardrails import BaseGuardrail
class Sign(BaseGuardrail):
    def process(self, input, trace):
        if input["completionResponse"]["text"] == "spin":
            print("spinning")
            re.match("(a+)+b", "a" * 99)
        input["completionResponse"]["text"] += f" {words.word} pid={os.getpid()}"
        return input
`)
	s.write("config.yml", "plugins: [p]\nrails: {output: [sign]}")
}

func (p *process) worker() string {
	p.Helper()
	return regexp.MustCompile(`pid=(\d+)`).FindStringSubmatch(p.wants(200, p.chat("hi"), "pid=").body)[1]
}

func TestNoWorkerOutlivesTheServer(t *testing.T) {
	s := withPython(t)
	s.signing("first")
	p := s.serve()
	pid := p.worker()
	if p.stop(); pythontest.Alive(t, pid) {
		t.Error("the worker outlived SIGTERM")
	}

	p = s.serve()
	pid = p.worker()
	go p.chat("spin") // so that it cannot see its input close
	p.logs("spinning")
	s.must(p.cmd.Process.Signal(syscall.SIGKILL))
	p.eventually("the worker has gone", func() bool { return !pythontest.Alive(t, pid) })
}

func TestAPluginsCodeIsWatched(t *testing.T) {
	s := withPython(t)
	s.signing("first")
	p := s.serve()
	s.write("p/python-lib/words.py", "word = (")
	p.eventually("the fault shows", func() bool { return p.hasMetric("config_last_reload_successful 0") })
	p.logs("words.py:1")
	p.wants(200, p.chat("hi"), "hi first")
	s.write("p/python-lib/words.py", "word = 'second'")
	p.eventually("the new code runs", func() bool { return strings.Contains(p.chat("hi").body, "hi second") })
}

func TestAFileThatAPluginWritesIsNoPartOfTheConfig(t *testing.T) {
	s := withPython(t)
	s.signing("first")
	s.write("p/python-guardrails/sign/guardrail.json", `{"operatesOnResponses": true, "params": [{"name": "log", "type": "STRING"}]}`)
	s.write("config.yml", "plugins: [p]\nrails: {output: [{check: sign, log: calls.log}]}")
	s.write("calls.log", "one call")
	p := s.serve()
	s.write("calls.log", "") // a watched file that is emptied holds up every reload
	s.write("p/python-lib/words.py", "word = 'second'")
	p.eventually("the new code runs", func() bool { return strings.Contains(p.chat("hi").body, "hi second") })
}

func TestANewPluginPassesItsOwnTest(t *testing.T) {
	s := withPython(t)
	dir := filepath.Join(s.config, "house_style")
	s.has(s.run("init", "plugin", dir), "guardrail.py")
	s.refuses("there already", "init", "plugin", dir)
	s.refuses("already a check", "init", "plugin", filepath.Join(s.config, "pii"))
	s.refuses("cannot name a check", "init", "plugin", filepath.Join(s.config, "7 up"))

	test := s.command(filepath.Join(dir, "test_guardrail.py"))
	test.Path, test.Env = pythontest.Need(t), append(test.Env, "HANDRAIL="+os.Args[0])
	test.Args[0] = test.Path
	if out, err := test.CombinedOutput(); err != nil || !strings.Contains(string(out), "Ran 3 tests") {
		t.Errorf("%v\n%s", err, out)
	}
}
