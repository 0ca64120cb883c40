//go:build linux

package servetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func blocking(word string) string {
	return "rails: {input: [{check: pattern, words: [" + word + "]}]}\n"
}

func TestAHundredReloadsUnderLoadFailNoRequest(t *testing.T) {
	var sent atomic.Int64
	p := newSite(t).serve()
	stop := p.load(4, "a zebra", &sent)
	for i := range 100 {
		word := fmt.Sprint("okapi", i)
		p.write("config.yml", blocking("zebra, "+word))
		p.must(p.cmd.Process.Signal(syscall.SIGHUP))
		p.eventually(word+" is blocked", func() bool { return p.blocks(word) })
	}
	for _, r := range stop() {
		p.wants(200, r, `"blocked"`)
	}
	if sent.Load() < 100 {
		t.Errorf("only %d requests were sent", sent.Load())
	}
	p.stop()
}

func TestABrokenConfigLeavesTheOldOneServing(t *testing.T) {
	p := newSite(t).serve()
	for i, broken := range []string{"rails: {input: [{check: patern}]}", "", "\n"} {
		p.write("config.yml", broken)
		p.eventually("the failure shows", func() bool { return p.hasMetric(fmt.Sprint(`config_reloads_total{result="error"} `, i+1)) })
		if !p.blocks("zebra") || !p.hasMetric("config_last_reload_successful 0") {
			t.Errorf("after %q the old config is not serving, or the metric is wrong", broken)
		}
	}
	p.logs("config.yml:1", "is now empty")
	p.write("config.yml", blocking("okapi"))
	p.eventually("the mended config serves", func() bool { return p.blocks("okapi") && p.hasMetric("config_last_reload_successful 1") })
}

func TestOneBrokenConfigInAFolderHoldsUpNoOther(t *testing.T) {
	for name, broken := range map[string]string{"misspelt": "rails: [", "emptied": ""} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.must(os.Remove(filepath.Join(s.config, "config.yml")))
			s.write("a/config.yml", blocking("zebra"))
			p := s.serve("--default-config-id", "a")
			s.write("a/config.yml", broken)
			s.write("b/config.yml", blocking("okapi"))
			p.eventually("the new config serves", func() bool { return strings.Contains(p.call("/c/b/v1/checks", chatBody("okapi")).body, "blocked") })
			p.wants(200, p.call("/c/a/v1/checks", chatBody("zebra")), "blocked")
			p.logs("its old version is still serving")
		})
	}
}

func TestAConfigMapSwapIsAChange(t *testing.T) {
	s := newSite(t)
	in := func(name string) string { return filepath.Join(s.config, name) }
	publish := func(version, word string) { // as the kubelet does
		s.write(version+"/config.yml", blocking(word))
		s.must(os.Symlink(version, in("..data_tmp")))
		s.must(os.Rename(in("..data_tmp"), in("..data")))
	}
	publish("..1", "zebra")
	s.must(os.Remove(in("config.yml")))
	s.must(os.Symlink("..data/config.yml", in("config.yml")))
	p := s.serve()
	publish("..2", "okapi")
	p.eventually("the new config serves", func() bool { return p.blocks("okapi") })
}

func TestAFileThatTheConfigNamesIsWatched(t *testing.T) {
	p := newSite(t).serve()
	p.write("config.yml", "rails: {output: [{check: json_schema, file: shape.json}]}")
	p.eventually("the missing file shows", func() bool { return p.hasMetric("config_last_reload_successful 0") })
	p.write("shape.json", `{"type": "object"}`)
	p.eventually("the file is found", func() bool { return p.blocks("[1]") })
	p.write("shape.json", `{"type": "array"}`)
	p.eventually("the file is read again", func() bool { return p.blocks("{}") })
}
