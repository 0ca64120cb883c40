package plugin

import (
	"bytes"
	"embed"
	"fmt"
	"path"
	"regexp"
	"strings"
)

//go:embed starter/*.json starter/*.py starter/*.yml
var starter embed.FS

var plainName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// Starter returns the files of a plugin to start from, by path. Its one guardrail has the name.
func Starter(name string) (map[string][]byte, error) {
	if !plainName.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a check; start with a letter, and use only letters, digits, - and _", name)
	}
	files := map[string][]byte{}
	entries, _ := starter.ReadDir("starter") // an embedded folder can always be read
	for _, entry := range entries {
		place := entry.Name()
		content, _ := starter.ReadFile("starter/" + place)
		if strings.HasPrefix(place, "guardrail.") {
			place = path.Join(GuardrailsFolder, name, place)
		}
		files[place] = bytes.ReplaceAll(content, []byte("NAME"), []byte(name))
	}
	return files, nil
}
