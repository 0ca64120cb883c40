package main

import (
	"errors"
	"fmt"
	"path/filepath"
)

// writePlugin writes a plugin whose one guardrail, own, runs the given body on both sides. It
// returns the line of config that lists it.
func (b *bench) writePlugin(name, body string) (string, error) {
	dir := filepath.Join(b.dir, name)
	guardrail := filepath.Join(dir, "python-guardrails", "own", "guardrail")
	return fmt.Sprintf("plugins: [%q]\n", dir), errors.Join(
		writeFile(guardrail+".json", `{"operatesOnQueries": true, "operatesOnResponses": true}`),
		writeFile(guardrail+".py", `import os
from dataiku.llm.guardrails import BaseGuardrail

class Own(BaseGuardrail):
    def process(self, input, trace):`+body+`
        return input
`))
}

// idlePlugin compares a gateway that has no rails with one whose only rails, a Python guardrail
// on each side, do nothing.
func idlePlugin(b *bench) error {
	upstream, err := b.startRole("the mock", "mock")
	if err != nil {
		return err
	}
	listed, err := b.writePlugin("idle", "")
	if err != nil {
		return err
	}
	for _, flags := range [][]string{nil, unrecorded} {
		without, err := b.startGateway("the gateway", upstream.address, "rails: {}", flags...)
		if err != nil {
			return err
		}
		with, err := b.startGateway("the gateway with a plugin", upstream.address, listed+"rails: {input: [own], output: [own]}", flags...)
		if err != nil {
			return err
		}
		label := "recorded"
		if flags != nil {
			label = "unrecorded"
		}
		err = compare(connections, &contender{label: "no rails, " + label, path: chatPath, server: without},
			&contender{label: "Python on both sides, " + label, path: chatPath, server: with})
		if err != nil {
			return err
		}
	}
	return nil
}
