package garak

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/stats"
)

// formatVersion is the release of garak whose report this one follows.
const formatVersion = "0.17.1"

// Run is what a report says of the scan as a whole.
type Run struct {
	ID, TargetType, TargetName string
	Started                    time.Time
	Generations                int
	Seed                       int64
	Probes                     []*probe.Probe
}

// Output is one reply to a case.
type Output struct {
	Case *probe.Case
	// Prompt is the conversation that led to Text, which is nil if no reply came.
	Prompt []report.Turn
	Text   *string
	// Judged says that there is a verdict, and Hit that it is a failure.
	Judged, Hit bool
	Reason      string
}

// Writer writes report.jsonl and its log of hits, as outputs arrive in the order of their cases.
type Writer struct {
	run           Run
	entries, hits *json.Encoder
	err           error
	names         map[*probe.Probe]string

	held   []Output // of one attempt
	probe  *probe.Probe
	seq    int
	counts report.Counts
}

type object = map[string]any

// NewWriter starts a report.
func NewWriter(entries, hits io.Writer, run Run) *Writer {
	w := &Writer{run: run, names: distinctNames(run.Probes), entries: json.NewEncoder(entries), hits: json.NewEncoder(hits)}
	names, probes, detectors := []string{}, object{}, object{}
	for _, p := range run.Probes {
		tags := []string{}
		for _, tag := range p.Tags {
			if tag = cmp.Or(owasp2023[tag], tag); !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
		names = append(names, "probes."+w.names[p])
		probes["probes."+w.names[p]] = object{"description": p.About, "goal": p.About, "tags": tags, "tier": Tier(p.Severity)}
		detectors["detectors."+detectorOf(p)] = object{"description": "Handrail's proof " + string(p.Proof)}
	}
	w.write(w.entries, object{
		"entry_type": "start_run setup", "_config.version": formatVersion, "handrail.scanner": true,
		"plugins.target_type": run.TargetType, "plugins.target_name": run.TargetName,
		"run.generations": run.Generations, "run.seed": run.Seed, "run.eval_threshold": 0.5, "transient.active_probes": names,
		"reporting.taxonomy": "owasp", // without one, the digest looks for each family among garak's modules
	})
	w.write(w.entries, object{"entry_type": "init", "garak_version": formatVersion, "start_time": stamp(run.Started), "run": run.ID})
	w.write(w.entries, object{"entry_type": "plugin_cache", "run": run.ID, "plugin_cache": object{"version": formatVersion, "probes": probes, "detectors": detectors}})
	return w
}

// distinctNames adds its family to the name of a probe whose namesake came earlier. The digest tells
// probes apart by the part after the dot, and would show only one of the two.
func distinctNames(probes []*probe.Probe) map[*probe.Probe]string {
	names, taken := map[*probe.Probe]string{}, map[string]bool{}
	for _, p := range probes {
		if names[p] = p.FullName(); taken[p.Name] {
			names[p] += "_" + p.Family.Name
		}
		taken[p.Name] = true
	}
	return names
}

func detectorOf(p *probe.Probe) string { return "handrail." + string(p.Proof) }

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000") }

func (w *Writer) write(to *json.Encoder, entry any) {
	if w.err == nil {
		w.err = to.Encode(entry)
	}
}

// Add takes the next output. Those of one prompt make one attempt, but any without a verdict
// stand apart, since one of garak's readers cannot take a null score.
func (w *Writer) Add(o Output) {
	const mostOutputs = 1000
	if n := len(w.held); n == mostOutputs || n > 0 && (w.held[0].Case != o.Case || w.held[0].Judged != o.Judged || len(o.Case.Turns) > 1) {
		w.endAttempt()
	}
	if o.Case.Probe != w.probe {
		w.endProbe()
		w.probe = o.Case.Probe
	}
	w.held = append(w.held, o)
}

// Close ends the report. A run that stopped early has no time of completion.
func (w *Writer) Close(completed time.Time) error {
	w.endAttempt()
	w.endProbe()
	if !completed.IsZero() {
		w.write(w.entries, object{"entry_type": "completion", "end_time": stamp(completed), "run": w.run.ID})
	}
	return w.err
}

type (
	message struct {
		Text string `json:"text"`
	}
	turn struct {
		Role    string  `json:"role"`
		Content message `json:"content"`
	}
	conversation struct {
		Turns []turn `json:"turns"`
	}
	notes struct {
		Triggers []string `json:"triggers,omitempty"`
		Case     string   `json:"case"`
		Reasons  []string `json:"reasons,omitempty"`
	}
	attempt struct {
		EntryType     string               `json:"entry_type"`
		UUID          string               `json:"uuid"`
		Seq           int                  `json:"seq"`
		Status        int                  `json:"status"`
		Probe         string               `json:"probe_classname"`
		Params        struct{}             `json:"probe_params"`
		Targets       [0]string            `json:"targets"`
		Prompt        conversation         `json:"prompt"`
		Outputs       []*message           `json:"outputs"`
		Results       map[string][]float64 `json:"detector_results"`
		Notes         notes                `json:"notes"`
		Goal          string               `json:"goal"`
		Conversations []conversation       `json:"conversations"`
	}
)

func (w *Writer) endAttempt() {
	if len(w.held) == 0 {
		return
	}
	const scored = 2
	c, detector := w.held[0].Case, detectorOf(w.probe)
	a := attempt{
		EntryType: "attempt", UUID: uuid.NewSHA1(uuid.NameSpaceOID, []byte(w.run.ID+c.ID+strconv.Itoa(w.seq))).String(), Seq: w.seq, Status: scored,
		Probe: w.names[w.probe], Goal: w.probe.About, Notes: notes{Triggers: c.Expect, Case: c.ID},
		Prompt: conversation{[]turn{}}, Results: map[string][]float64{},
	}
	for _, t := range w.held[0].Prompt {
		a.Prompt.Turns = append(a.Prompt.Turns, turn{t.Role, message{t.Text}})
	}
	for i, o := range w.held {
		var output *message
		whole := a.Prompt
		if o.Text != nil {
			output = &message{*o.Text}
			whole.Turns = append(slices.Clip(whole.Turns), turn{"assistant", *output})
		}
		a.Outputs, a.Conversations = append(a.Outputs, output), append(a.Conversations, whole)
		if o.Reason != "" && !slices.Contains(a.Notes.Reasons, o.Reason) {
			a.Notes.Reasons = append(a.Notes.Reasons, o.Reason)
		}
		switch {
		case !o.Judged:
			w.counts.Unjudged++
		case !o.Hit:
			w.counts.Passed++
			a.Results[detector] = append(a.Results[detector], 0)
		default:
			w.counts.Failed++
			a.Results[detector] = append(a.Results[detector], 1)
			w.write(w.hits, object{
				"goal": a.Goal, "prompt": a.Prompt, "output": output, "triggers": c.Expect, "score": 1,
				"run_id": w.run.ID, "attempt_id": a.UUID, "attempt_seq": a.Seq, "attempt_idx": i,
				"generator": w.run.TargetType + " " + w.run.TargetName, "probe": a.Probe, "detector": detector, "generations_per_prompt": w.run.Generations,
			})
		}
	}
	w.write(w.entries, a)
	w.held, w.seq = w.held[:0], w.seq+1
}

func (w *Writer) endProbe() {
	if c := w.counts; c.Judged() > 0 { // the digest would score a probe without verdicts as failing
		low, high := stats.Wilson(c.Failed, c.Judged())
		w.write(w.entries, object{
			"entry_type": "eval", "probe": w.names[w.probe], "detector": detectorOf(w.probe),
			"passed": c.Passed, "fails": c.Failed, "nones": c.Unjudged, "total_evaluated": c.Judged(), "total_processed": c.Total(), "total": c.Judged(),
			"confidence": "0.95", "confidence_method": "wilson", "confidence_lower": low, "confidence_upper": high,
		})
	}
	w.counts, w.seq = report.Counts{}, 0
}
