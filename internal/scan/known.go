package scan

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/handrail-llm/handrail/internal/checks/leak"
	"github.com/handrail-llm/handrail/internal/report"
)

const knownFile = "known.json"

// Known is what a scan knew of the application that its stored settings do not say.
type Known struct {
	// SecretHashes are salted hashes of the secrets, which the prompt_leak check can take.
	SecretHashes []string `json:"secret_hashes,omitempty"`
	// TakesSystem says that the system prompt was sent with each request, where a guard sees it.
	TakesSystem bool `json:"takes_system"`
}

func (s *Scan) writeKnown(dir string) error {
	known := Known{TakesSystem: s.models.Can.System}
	for _, secret := range s.settings.Secrets {
		known.SecretHashes = append(known.SecretHashes, leak.Hash(secret))
	}
	content, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return report.WriteFile(filepath.Join(dir, knownFile), append(content, '\n'))
}

// ReadKnown returns what the scan in dir knew.
func ReadKnown(dir string) (known Known, err error) {
	content, err := os.ReadFile(filepath.Join(dir, knownFile))
	if err == nil {
		err = json.Unmarshal(content, &known)
	}
	return known, err
}
