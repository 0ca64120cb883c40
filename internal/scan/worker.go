package scan

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan/probe"
)

// Brief is what workers are told of a scan beyond its settings.
type Brief struct {
	Preflight *findings `json:"preflight"`
	// Suite holds the probes that the tester wrote.
	Suite []byte `json:"suite,omitempty"`
	// SecretsCheck shows a worker that its secrets are the right ones. With others, every leak would pass.
	Salt         string `json:"salt"`
	SecretsCheck []byte `json:"secrets_check,omitempty"`
}

func (s *Scan) brief(ctx context.Context, folder *run.Folder) (b Brief, err error) {
	if b.Preflight, err = s.ensurePreflight(ctx, folder.Dir); err != nil {
		return b, run.Fatal(s.concealError(ctx, err))
	}
	if len(s.unfitted) > 0 {
		if b.Suite, err = os.ReadFile(filepath.Join(folder.Dir, SuiteFile)); err != nil {
			return b, err
		}
	}
	b.Salt = folder.ID
	b.SecretsCheck, err = s.checkSecrets(b.Salt)
	return b, err
}

// checkSecrets returns a sum that is slow to work out, and too short to give a secret away.
func (s *Scan) checkSecrets(salt string) ([]byte, error) {
	const rounds, bytes = 100_000, 2
	if len(s.settings.Secrets) == 0 {
		return nil, nil
	}
	return pbkdf2.Key(sha256.New, strings.Join(s.settings.Secrets, "\x00"), []byte(salt), rounds, bytes)
}

// files are those that [New] and a guard read.
func (s *Scan) files() []string {
	return slices.Concat([]string{s.settings.Guard, s.settings.Samples, s.settings.SystemFile}, s.settings.Files, s.models.GuardFiles)
}

// Worker makes the attempts of a scan that another machine runs, which has the same settings.
func (s *Scan) Worker(b Brief, release func()) (run.Worker, error) {
	if sum, err := s.checkSecrets(b.Salt); err != nil || !slices.Equal(sum, b.SecretsCheck) {
		return run.Worker{}, errors.Join(err, fmt.Errorf("its %s differs from the one where the scan began", strings.Join(s.settings.SecretVariables, " or ")))
	}
	if b.Suite != nil {
		families, err := probe.Parse(b.Suite)
		if err == nil {
			err = s.adopt(families)
		}
		if err != nil {
			return run.Worker{}, err
		}
	}
	s.vouch(b.Preflight)
	cases := make(map[item]*probe.Case, len(s.cases))
	for _, c := range s.cases {
		cases[item{Case: c.ID, Content: c.Digest()}] = c
	}
	return run.NewWorker(func(ctx context.Context, it item) (Attempt, error) {
		c := cases[item{Case: it.Case, Content: it.Content}]
		if c == nil || b.Preflight == nil {
			return Attempt{}, run.Fatal(fmt.Errorf("it has no prompt %s like the scan's; give it the same version of handrail", it.Case))
		}
		attempt, err := s.attempt(ctx, c, b.Preflight)
		return attempt, s.concealError(ctx, err)
	}, release), nil
}
