package plugin

import (
	"slices"
	"strings"
	"sync"
)

// passwords are the values of a plugin's PASSWORD parameters. Plugins often log their whole config.
type passwords struct {
	mu     sync.Mutex
	values []string
}

// add notes the passwords in a resolved config, or in a list of them.
func (p *passwords) add(declared params, config any) {
	switch config := config.(type) {
	case []any:
		for _, item := range config {
			p.add(declared, item)
		}
	case map[string]any:
		for _, each := range declared {
			p.add(each.SubParams, config[each.Name])
			if value, _ := config[each.Name].(string); each.Type == "PASSWORD" && value != "" {
				p.note(value)
			}
		}
	}
}

func (p *passwords) note(value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.values, value) {
		p.values = append(p.values, value)
	}
}

func (p *passwords) redact(text string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, value := range p.values {
		text = strings.ReplaceAll(text, value, "[PASSWORD]")
	}
	return text
}
