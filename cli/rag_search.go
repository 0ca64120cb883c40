package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/trace"
)

type ragSearch struct {
	docs    *docsFlags
	format  *choice
	top     int
	input   string
	columns map[string]string
	filters []string

	base   *kb.Base
	filter kb.Filter
}

func newRAGSearch() *cobra.Command {
	var s ragSearch
	cmd := &cobra.Command{
		Use:   "search --docs PATH [QUERY]",
		Short: "Show the parts of documents that a question finds",
		Long: `Show the parts of documents that a question finds, or each row of a table of them.

Rows have "text", and may have "id". A file that cannot be read is named, and the rest go on.`,
		Example: `  handrail rag search --docs handbook "How long is parental leave?"
  handrail rag search --docs handbook --filter type=pdf --rerank --top 3 "notice period"
  handrail rag search --docs passages.jsonl --input questions.jsonl --format jsonl`,
		RunE: s.run,
	}
	s.docs, s.format = addDocsFlags(cmd), formatFlag(cmd)
	f := cmd.Flags()
	f.IntVar(&s.top, "top", 5, "how many hits to show")
	f.BoolVar(&s.docs.Rerank, "rerank", false, "reorder the best hits with a cross-encoder")
	f.StringVar(&s.docs.Reranking.Model, "rerank-model", "", "a Hugging Face name or a folder (default: "+kb.DefaultReranker+")")
	f.StringVar(&s.docs.Reranking.Endpoint, "rerank-endpoint", "", "the base URL of a Text Embeddings Inference server that reranks")
	f.StringArrayVar(&s.filters, "filter", nil, "search only where FIELD=PATTERN, such as path=hr/*; may be repeated")
	f.StringVar(&s.input, "input", "", "a table of queries in JSON Lines, JSON or CSV; - is standard input")
	f.StringToStringVar(&s.columns, "columns", nil, "that table's own names for columns, as text=prompt")
	_ = cmd.MarkFlagRequired("docs") // the flag exists
	return cmd
}

func (s *ragSearch) run(cmd *cobra.Command, args []string) (err error) {
	query := strings.TrimSpace(strings.Join(args, " "))
	switch {
	case query == "" && s.input == "":
		return errors.New("give a query, or name a table of them with --input")
	case query != "" && s.input != "":
		return errors.New("give a query or --input, not both")
	case s.top < 1:
		return errors.New("--top must be at least 1")
	}
	s.filter = kb.Filter{}
	for _, filter := range s.filters {
		field, pattern, ok := strings.Cut(filter, "=")
		if !ok {
			return fmt.Errorf("write --filter as FIELD=PATTERN, such as type=pdf, not %q", filter)
		}
		s.filter[field] = append(s.filter[field], pattern)
	}
	s.docs.Rerank = s.docs.Rerank || s.docs.Reranking != models.Source{}
	library := models.New(models.Options{Batch: true, Progress: downloadBar(cmd)})
	if s.base, err = s.docs.open(cmd, library); err != nil {
		return err
	}
	if err := s.base.Validate(s.filter); err != nil {
		return err
	}
	if s.input != "" {
		return s.searchTable(cmd)
	}
	row := s.search(cmd.Context(), []byte("1"), query)
	if row.err != nil {
		return unfinished(row.err)
	}
	return unfinished(row.print(cmd.OutOrStdout(), s.format.value, false))
}

func (s *ragSearch) searchTable(cmd *cobra.Command) error {
	spec := dataset.Spec{
		Columns: []dataset.Column{{Name: "text", Aliases: []string{"query", "question"}}},
		Mapping: s.columns, Warn: func(err error) { warn(cmd, err) },
	}
	rows := dataset.Read(s.input, spec)
	if s.input == "-" {
		rows = dataset.ReadFrom("standard input", cmd.InOrStdin(), spec)
	}
	pace := run.Options{Concurrency: runtime.GOMAXPROCS(0)}
	if !isTerminal(cmd.OutOrStdout()) {
		pace.Progress = cmd.ErrOrStderr()
	}
	searched, failed := 0, 0
	stopped := run.Stream(cmd.Context(), pace, rows, func(ctx context.Context, row dataset.Row) searchedRow {
		query, err := row.Text("text")
		if err == nil && strings.TrimSpace(query) == "" {
			err = row.Errorf("the query is empty")
		}
		if err != nil {
			return searchedRow{id: row.ID, err: err}
		}
		return s.search(ctx, row.ID, query)
	}, func(row searchedRow, _ bool) error {
		if searched++; row.err != nil {
			failed++
		}
		return row.print(cmd.OutOrStdout(), s.format.value, true)
	})
	const tolerated = 0.05
	switch {
	case stopped != nil && (searched == 0 || cmd.Context().Err() != nil):
		return stopped
	case stopped == nil && float64(failed) > tolerated*float64(searched):
		stopped = fmt.Errorf("%d of %s could not be searched for", failed, count(searched, "row"))
	}
	return unfinished(stopped)
}

type searchedRow struct {
	id    []byte
	query string
	hits  []kb.Hit
	err   error
}

func (s *ragSearch) search(ctx context.Context, id []byte, query string) searchedRow {
	hits, err := s.base.Search(ctx, kb.Query{Text: query, Top: s.top, Filter: s.filter})
	return searchedRow{id, query, hits, err}
}

func (row searchedRow) print(w io.Writer, format string, inTable bool) error {
	if format == formatJSONL {
		line := struct {
			ID    jsondoc.Raw    `json:"id"`
			Hits  []trace.Source `json:"hits"`
			Error string         `json:"error,omitempty"`
		}{ID: row.id, Hits: kb.Sources(row.hits)}
		if row.err != nil {
			line.Error = row.err.Error()
		}
		return writeJSONLine(w, line)
	}
	var out bytes.Buffer
	if inTable {
		say(&out, "row %s: %s", row.id, row.query)
	}
	if len(row.hits) == 0 {
		say(&out, "%v", cmp.Or(row.err, errors.New("nothing was found")))
	}
	for i, hit := range row.hits {
		say(&out, "%s", strings.TrimSpace(fmt.Sprintf("%d. %s  (score %.2f)  %s", i+1, hit.Citation(), hit.Score, hit.Title)))
		say(&out, "   %s\n", strings.ReplaceAll(hit.Text, "\n", "\n   "))
	}
	_, err := out.WriteTo(w)
	return err
}
