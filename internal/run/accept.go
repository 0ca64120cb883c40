package run

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/handrail-llm/handrail/internal/report"
)

// ReadAcceptances reads the file of --accept: a YAML or JSON list of id, reason and expires.
func ReadAcceptances(path string) (map[string]report.Acceptance, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var entries []struct{ ID, Reason, Expires string }
	if err := yaml.UnmarshalWithOptions(content, &entries, yaml.Strict()); err != nil {
		return nil, fmt.Errorf("%s must be a list of findings, each with id, reason and expires: %s", path, yaml.FormatError(err, false, false))
	}
	accepted := map[string]report.Acceptance{}
	for i, entry := range entries {
		_, badDate := time.Parse(time.DateOnly, entry.Expires)
		_, repeated := accepted[entry.ID]
		switch {
		case entry.ID == "":
			return nil, fmt.Errorf("%s: entry %d has no id; copy it from the finding in the report", path, i+1)
		case repeated:
			return nil, fmt.Errorf("%s: %s is there twice; keep one", path, entry.ID)
		case strings.TrimSpace(entry.Reason) == "":
			return nil, fmt.Errorf("%s: %s has no reason; say why the risk is accepted", path, entry.ID)
		case badDate != nil:
			return nil, fmt.Errorf("%s: %s needs the day on which it expires, as expires: 2027-01-31", path, entry.ID)
		}
		accepted[entry.ID] = report.Acceptance{Reason: entry.Reason, Expires: entry.Expires}
	}
	return accepted, nil
}
