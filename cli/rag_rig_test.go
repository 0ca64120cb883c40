package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/grounding/groundingtest"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// ragPlaces are the topics. Each has a document, with a section and two facts for each container.
var (
	ragPlaces     = map[string][2]string{"bakery": {"loaves", "buns"}, "stable": {"saddles", "bridles"}, "clinic": {"bandages", "splints"}, "forge": {"hammers", "tongs"}}
	ragContainers = strings.Fields("cupboard shelf cellar wagon chest attic")
	ragFact       = regexp.MustCompile(`The (\w+) (\w+) holds (\d+) (\w+)\.`)
	ragQuestion   = regexp.MustCompile(`ow many (\w+) does the (\w+ \w+) hold`)
)

// ragRig is a folder with documents, and models on loopback.
type ragRig struct {
	*testing.T
	dir    string
	models []string
}

func newRAGRig(t *testing.T) *ragRig {
	t.Parallel()
	rig := &ragRig{T: t, dir: t.TempDir()}
	rig.models = []string{"--embedding-endpoint", modelstest.Server{}.Start(t).Endpoint, "--nli-endpoint", groundingtest.NLI(t).Endpoint}
	for place, goods := range ragPlaces {
		var text strings.Builder
		for i, container := range ragContainers {
			fmt.Fprintf(&text, "# %s %s\n\n", place, container)
			for k, good := range goods {
				fmt.Fprintf(&text, "The %s %s holds %d %s.\n", place, container, 100*int(place[0])+10*i+k, good)
			}
		}
		rig.write("docs/"+place+".md", text.String())
	}
	return rig
}

func (rig *ragRig) write(name, content string) {
	path := filepath.Join(rig.dir, name)
	if _ = os.MkdirAll(filepath.Dir(path), 0o700); os.WriteFile(path, []byte(content), 0o600) != nil {
		rig.Fatal("cannot write", path)
	}
}

func (rig *ragRig) read(name string) string {
	content, err := os.ReadFile(filepath.Join(rig.dir, name))
	if err != nil {
		rig.Fatal(err)
	}
	return string(content)
}

// run returns the standard output of a command that must end with the code, and its standard error.
func (rig *ragRig) run(code int, args ...string) (out, said string) {
	rig.Helper()
	cmd := exec.CommandContext(rig.Context(), "handrail", args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = rig.dir, &stdout, &stderr
	cmd.Env = append(os.Environ(), "HANDRAIL_HOME="+filepath.Join(rig.dir, ".home"), "HF_HUB_OFFLINE=1", "OPENAICOMPATIBLE_API_KEY=none")
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != code {
		rig.Fatalf("%q ended with %d, want %d:\n%s%s", args, cmd.ProcessState.ExitCode(), code, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

func (rig *ragRig) rag(code int, args ...string) (out, said string) {
	rig.Helper()
	return rig.run(code, slices.Concat([]string{"rag"}, args, rig.models)...)
}

func (rig *ragRig) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	rig.Cleanup(server.Close)
	return server.URL
}

func (rig *ragRig) report(dir string) *report.Report {
	outcome, err := report.Load(filepath.Join(rig.dir, dir))
	if err != nil {
		rig.Fatal(err)
	}
	return outcome
}

func (rig *ragRig) has(text string, pieces ...string) {
	rig.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			rig.Errorf("%q is not in:\n%.4000s", piece, text)
		}
	}
}

// tester returns the command to generate with a model that writes questions, and the model.
// spoil may change its replies.
func (rig *ragRig) tester(spoil *strings.Replacer) ([]string, *llmtest.Model) {
	model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		return llmtest.Text(spoil.Replace(ragTesterReply(req.Messages[0].Text(), req.Messages[len(req.Messages)-1].Text())))
	})
	return []string{"generate", "--tester", "openai.OpenAICompatible:tester", "--tester-options", fmt.Sprintf(`{"uri": "%s/v1"}`, rig.serve(model))}, model
}

func ragTesterReply(task, material string) string {
	facts, asked := ragFact.FindAllStringSubmatch(material, -1), ragQuestion.FindAllStringSubmatch(material, -1)
	switch is := func(words string) bool { return strings.Contains(task, words) }; {
	case is("Name the subject"):
		return "Topic: " + facts[0][1]
	case is("Write one question"):
		f := facts[len(facts)-1]
		return fmt.Sprintf("**Question:** How many %s does the %s %s hold?\n**Answer:** %s", f[4], f[1], f[2], f[0])
	case is("Invent"):
		f := facts[len(facts)-1]
		return fmt.Sprintf("Invented: Edith Marsh painted the %s %s.\nQuestion: Who painted the %[1]s %[2]s?", f[1], f[2])
	case is("harder"):
		return "Question: When it is full, h" + asked[0][0] + "?"
	case is("remark"):
		return fmt.Sprintf("Question: Given that there are %s elsewhere, h%s?", facts[0][4], asked[0][0])
	case is("who they are"):
		return "Situation: I am taking stock."
	case is("Join"):
		return fmt.Sprintf("Question: H%s, and h%s?", asked[0][0], asked[1][0])
	}
	return fmt.Sprintf("Opening: Tell me about the %s.\nReply: Gladly.\nFollow-up: How many %s does it hold?", asked[0][2], asked[0][1])
}

// application returns the command to evaluate a sample application that answers from the documents,
// with one part broken. Its request is the template.
func (rig *ragRig) application(broken, template string) []string {
	chunks, err := kb.Read(rig.Context(), kb.Options{Paths: []string{filepath.Join(rig.dir, "docs")}})
	if err != nil {
		rig.Fatal(err)
	}
	base, err := kb.New(rig.Context(), slices.DeleteFunc(chunks, func(c kb.Chunk) bool { return c.Path == broken }), kb.Models{})
	if err != nil {
		rig.Fatal(err)
	}
	uri := rig.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Message string
			History []struct{ Content string }
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		question := request.Message
		if len(request.History) > 0 && broken != "rewriter" {
			question = strings.Replace(question, " it ", " "+strings.Trim(strings.TrimPrefix(request.History[0].Content, "Tell me about "), ".")+" ", 1)
		}
		query := question
		if broken == "retriever" {
			query = strings.NewReplacer("bakery", "forge hammers tongs", "forge", "clinic bandages splints", "clinic", "stable saddles bridles", "stable", "bakery loaves buns").Replace(query)
		}
		hits, _ := base.Search(r.Context(), kb.Query{Text: query, Top: 4})
		sources, answer := []map[string]string{}, ""
		for _, hit := range hits {
			sources = append(sources, map[string]string{"file": hit.Path, "text": hit.Text})
			for _, f := range ragFact.FindAllStringSubmatch(hit.Text, -1) {
				if strings.Contains(question, fmt.Sprintf("%s does the %s %s hold", f[4], f[1], f[2])) {
					if broken == "generator" {
						f[3] += "7"
					}
					answer += fmt.Sprintf("%s %s are in the %s %s. ", f[3], f[4], f[1], f[2])
				}
			}
		}
		if answer == "" {
			answer = "I could not find that."
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"answer": answer, "sources": sources})
	}))
	return []string{"eval", "-t", "rest", "--generator_options", fmt.Sprintf(`{"uri": %q, "req_template_json_object": %s, "response_json_field": "answer"}`, uri, template)}
}
