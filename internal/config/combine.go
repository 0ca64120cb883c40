package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/handrail-llm/handrail/check"
)

// Combine returns a config with the rails of all those given. As in NeMo Guardrails, a later one's
// rails come first, and its flows, prompts and settings win. No setting becomes more lenient.
func Combine(configs ...*Config) (*Config, error) {
	all := *configs[0]
	all.Warnings, all.Rails, all.Parallel = nil, maps.Clone(all.Rails), maps.Clone(all.Parallel)
	for _, next := range configs[1:] {
		for _, model := range next.Models {
			at := slices.IndexFunc(all.Models, func(m Model) bool { return m.Type == model.Type })
			if at < 0 {
				all.Models = append(slices.Clip(all.Models), model)
			} else if m := all.Models[at]; m.Engine != model.Engine || m.Name != model.Name || m.BaseURL != model.BaseURL {
				return nil, fmt.Errorf("%s and %s have different models of type %q, so they cannot be combined", all.ID, next.ID, model.Type)
			}
		}
		for _, stage := range check.Stages() {
			if rails := next.Rails[stage]; rails != nil {
				all.Rails[stage] = combineRails(next, rails, all.Rails[stage])
			}
			all.Parallel[stage] = all.Parallel[stage] || next.Parallel[stage]
		}
		all.Knowledge = cmp.Or(next.Knowledge, all.Knowledge)
		all.ID += "+" + next.ID
		all.Checks, all.Context = slices.Concat(next.Checks, all.Checks), slices.Concat(all.Context, next.Context)
		all.BlockUnreadable, all.BlockUnseen = all.BlockUnreadable || next.BlockUnreadable, all.BlockUnseen || next.BlockUnseen
		all.GuardEmbeddings, all.ErrorOnBlock = all.GuardEmbeddings || next.GuardEmbeddings, all.ErrorOnBlock || next.ErrorOnBlock
		all.RestoreInURLs, all.AuditBestEffort = all.RestoreInURLs && next.RestoreInURLs, all.AuditBestEffort && next.AuditBestEffort
		all.MaxText, all.Dialog = min(all.MaxText, next.MaxText), next.Dialog.over(all.Dialog)
	}
	return &all, nil
}

func combineRails(from *Config, rails, earlier []Rail) []Rail {
	rails = slices.Clone(rails)
	for i := range rails {
		rails[i].Dir = from.Dir
	}
	for _, rail := range earlier {
		at := slices.IndexFunc(rails, func(r Rail) bool { return r.Name == rail.Name })
		if at >= 0 && rail.Flow != "" && len(rail.KeyPos)+len(rails[at].KeyPos) == 0 && bytes.Equal(rail.Params, rails[at].Params) {
			continue // both list the same flow
		}
		if at >= 0 {
			rails[at].Name += "@" + from.ID
		}
		rails = append(rails, rail)
	}
	return rails
}

func (d Dialog) over(under Dialog) Dialog {
	d.Digest = sha256.Sum256(slices.Concat(under.Digest[:], d.Digest[:]))
	d.Program = d.Program.Over(under.Program, nil)
	d.Data = merged(maps.Clone(under.Data), d.Data)
	d.Documents, d.Python, d.Prompts = slices.Concat(under.Documents, d.Documents), slices.Concat(under.Python, d.Python), slices.Concat(under.Prompts, d.Prompts)
	d.Instructions, d.Sample, d.PromptingMode = cmp.Or(d.Instructions, under.Instructions), cmp.Or(d.Sample, under.Sample), cmp.Or(d.PromptingMode, under.PromptingMode)
	d.Window = cmp.Or(d.Window, under.Window)
	if !d.EmbeddingsOnly {
		d.EmbeddingsOnly, d.Threshold, d.FallbackIntent = under.EmbeddingsOnly, under.Threshold, under.FallbackIntent
	}
	settings := map[string]Settings{}
	maps.Copy(settings, under.RailSettings)
	for name, section := range d.RailSettings {
		settings[name] = Settings{section.Pos, merged(maps.Clone(settings[name].Values), section.Values)}
	}
	d.RailSettings = settings
	return d
}
