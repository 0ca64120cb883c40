package cli

import (
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/run"
)

// docsFlags name documents, and say how to index them.
type docsFlags struct {
	kb.Options
	mode *choice
}

// addChunkFlags is for commands that read and embed documents, but do not search them.
func addChunkFlags(cmd *cobra.Command) *docsFlags {
	docs, f := &docsFlags{}, cmd.Flags()
	f.StringArrayVar(&docs.Paths, "docs", nil, "a file, folder or URL of PDF, Markdown, HTML, DOCX, text or tables; may be repeated")
	f.StringToStringVar(&docs.Columns, "doc-columns", nil, "a table of documents' own names for columns, as text=article")
	f.IntVar(&docs.Splitter.Size, "chunk-size", kb.DefaultSplitter.Size, "the most characters in a chunk")
	f.IntVar(&docs.Splitter.Overlap, "chunk-overlap", kb.DefaultSplitter.Overlap, "the most characters that a chunk repeats of the one before")
	addEmbeddingFlags(cmd, &docs.Embedding)
	return docs
}

func addEmbeddingFlags(cmd *cobra.Command, source *models.Source) {
	f := cmd.Flags()
	f.StringVar(&source.Model, "embedding-model", "", "a Hugging Face name or a folder (default: "+kb.DefaultEmbedder+")")
	f.StringVar(&source.Endpoint, "embedding-endpoint", "", "the base URL of a server that embeds, in place of this process")
	f.StringVar(&source.API, "embedding-api", "", "what that server speaks: tei (the default) or openai")
	f.StringVar(&source.APIKeyEnvVar, "embedding-key-env", "", "the environment variable that holds that server's key")
}

func addDocsFlags(cmd *cobra.Command) *docsFlags {
	docs := addChunkFlags(cmd)
	docs.mode = choiceFlag(cmd, "search", "how to rank chunks", string(kb.Hybrid), string(kb.BM25), string(kb.Dense))
	return docs
}

func (d *docsFlags) given() bool { return len(d.Paths) > 0 }

// with calls work with the options, and shows its warnings and its progress.
func (d *docsFlags) with(cmd *cobra.Command, work func(kb.Options) error) error {
	options := d.Options
	if d.mode != nil {
		options.Mode = kb.Mode(d.mode.value)
	}
	if !cmd.Flags().Changed("chunk-overlap") {
		options.Splitter.Overlap = min(options.Splitter.Overlap, options.Splitter.Size/10)
	}
	if err := options.Splitter.Validate(); err != nil {
		return err
	}
	var line atomic.Value
	line.Store("reading the documents")
	options.Warn = func(err error) { warn(cmd, err) }
	options.Progress = func(done, total int) { line.Store(fmt.Sprintf("embedding: %d of %d chunks", done, total)) }
	defer run.Watch(cmd.ErrOrStderr(), func() string { return fmt.Sprint(line.Load()) })()
	return work(options)
}

func (d *docsFlags) open(cmd *cobra.Command, library *models.Library) (base *kb.Base, err error) {
	err = d.with(cmd, func(options kb.Options) error {
		base, err = kb.Open(cmd.Context(), library, options)
		return err
	})
	return base, err
}
