package examples_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// askPlugin returns the answer to a question, under the config in a folder or in YAML.
func askPlugin(t *testing.T, config string, model llm.Model, question string) string {
	t.Helper()
	pythontest.Need(t)
	load := handrail.Load
	if strings.Contains(config, ":") {
		load = handrail.Parse
	}
	guard, err := load(t.Context(), config, handrail.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	defer guard.Close()
	reply, err := llm.Collect(guard.Generate(t.Context(), &llm.Request{Messages: []llm.Message{llm.Say(llm.User, question)}}))
	if err != nil || len(guard.Warnings()) > 0 {
		t.Fatal(err, guard.Warnings())
	}
	return reply.Text()
}

func TestReformatPlugin(t *testing.T) {
	model := llmtest.New(llmtest.Text("Owls hoot and hunt."), llmtest.Text("- hoot\n- hunt"))
	if got := askPlugin(t, "plugin-reformat", model, "What do owls do?"); got != "- hoot\n- hunt" {
		t.Errorf("got %q", got)
	}
	asked, reformat := model.Requests()[0].Messages, model.Requests()[1].Messages
	if asked[0].Text() != "Name the source of each fact." || !strings.Contains(reformat[0].Text(), "bullet") || reformat[1].Text() != "Owls hoot and hunt." {
		t.Errorf("the model saw %v and then %v", asked, reformat)
	}
}

func TestRetryPlugin(t *testing.T) {
	bad, good := llmtest.Text("```python\nprint(1\n```"), llmtest.Text("```python\nprint(1)\n```")
	model := llmtest.New(bad, good)
	if got := askPlugin(t, "plugin-retry", model, "Print one."); got != good.Parts[0].Text || !strings.Contains(model.Requests()[1].Messages[2].Text(), "Line 1") {
		t.Errorf("got %q after %v", got, model.Requests()[1].Messages)
	}
	if got := askPlugin(t, "plugin-retry", llmtest.New(bad, bad, bad, bad), "Print one."); got != "I could not write working code for that." {
		t.Errorf("got %q", got)
	}
}

func TestFAQPlugin(t *testing.T) {
	for question, want := range map[string]string{"what are your opening hours": "We are open", "Do you sell owls?": "No owls."} {
		if got := askPlugin(t, "plugin-faq", llmtest.New(llmtest.Text("No owls.")), question); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q", question, got)
		}
	}
}

func TestPapersPlugin(t *testing.T) {
	if got := askPlugin(t, "plugin-papers", llmtest.Echo(), "Hello."); got != "Hello." {
		t.Errorf("got %q", got)
	}
	arxiv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>abs/1</id><title>On
		%s</title></entry></feed>`, r.FormValue("search_query"))
	}))
	defer arxiv.Close()
	model := llmtest.New(llmtest.Text("owl flight."), llmtest.Text("There is one."))
	askPlugin(t, "{plugins: [plugin-papers], rails: {input: [{check: papers, url: '"+arxiv.URL+"'}]}}", model, "Any papers on how owls fly?")
	if seen := model.Requests()[1].Messages[0].Text(); !strings.HasSuffix(seen, `- On all:"owl flight" (abs/1)`) {
		t.Errorf("the model saw %q", seen)
	}
}
