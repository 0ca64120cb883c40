package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/config"
)

func TestVetYAML(t *testing.T) {
	if got, err := config.VetYAML("f", []byte("\ufeff---\r\na: 1\r\n---\r\nb: 2\r\n---\r\n")); err != nil || string(got) != "---\na: 1\n---\nb: 2\n---\n" {
		t.Errorf("got %q and %v", got, err)
	}
	bomb := "a0: &a0 [xxxxxxxx]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if _, err := config.VetYAML("f", []byte(bomb)); strings.Contains(fmt.Sprint(err), "\n") {
		t.Errorf("one fault gave several errors: %v", err)
	}
	for source, want := range map[string]string{
		bomb: "aliases", strings.Repeat("[", 100): "nested", "a: caf\xe9": "UTF-8", "a: 1\n---\n---\nb: 2": "f:4",
	} {
		if _, err := config.VetYAML("f", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v, want %s", source, err, want)
		}
	}
}
