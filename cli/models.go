package cli

import (
	"errors"
	"io"
	"os"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/hub"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

func newModels(options Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "Download and list the local models that checks run",
		Long:  "Download and list the local models that checks run. They live in the standard Hugging Face cache.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newModelsPull(options), newModelsList())
	return cmd
}

func newModelsPull(options Options) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "pull [NAME...]",
		Short:   "Download models by name, or all that a config needs",
		Example: "  handrail models pull sentence-transformers/all-MiniLM-L6-v2\n  handrail models pull --config guardrails",
	}
	cmd.Flags().StringVar(&path, "config", "", "a config, or a folder of them, whose models to download")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 && path == "" {
			return errors.New("name a model, such as sentence-transformers/all-MiniLM-L6-v2, or give --config")
		}
		builder, err := assemble.NewBuilder(models.Options{Batch: true, Progress: downloadBar(cmd)}, options.Checks)
		if err != nil {
			return err
		}
		for _, name := range names {
			dir, err := builder.Library.Pull(cmd.Context(), name)
			if err != nil {
				return unfinished(err)
			}
			if format.value == formatText {
				say(cmd.OutOrStdout(), "%s is in %s", name, dir)
			} else if err := writeJSONLine(cmd.OutOrStdout(), map[string]string{"name": name, "dir": dir}); err != nil {
				return unfinished(err)
			}
		}
		if path == "" {
			return nil
		}
		builder.Lenient = true
		configs, err := builder.LoadSet(cmd.Context(), path, "")
		if err != nil {
			return err
		}
		for _, broken := range configs.Broken {
			err = errors.Join(err, broken)
		}
		if err == nil {
			say(cmd.ErrOrStderr(), "Every model that %s needs is in the cache.", path)
		}
		return err
	}
	return cmd
}

func newModelsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the models in the cache", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cached, err := models.New(models.Options{}).List()
		if err != nil {
			return unfinished(err)
		}
		if len(cached) == 0 {
			say(cmd.ErrOrStderr(), `The cache holds no model. Get one with "handrail models pull".`)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, model := range cached {
			if format.value == formatText {
				say(table, "%s\t%.8s\t%d MB\t%s", model.Name, model.Commit, (model.Bytes+500_000)/1_000_000, model.Problem)
			} else if err := writeJSONLine(cmd.OutOrStdout(), model); err != nil {
				return unfinished(err)
			}
		}
		return unfinished(table.Flush())
	}
	return cmd
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// downloadBar shows a bar for each large file on a terminal, and elsewhere one line.
func downloadBar(cmd *cobra.Command) func(hub.Progress) {
	var (
		mu   sync.Mutex
		bars = map[string]*progressbar.ProgressBar{}
	)
	return func(p hub.Progress) {
		const large = 1 << 20
		if max(p.Total, p.Done) < large {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		name := p.Model + "/" + p.File
		if bars[name] == nil {
			say(cmd.ErrOrStderr(), "Downloading %s", name)
			screen := io.Discard
			if isTerminal(cmd.ErrOrStderr()) {
				screen = cmd.ErrOrStderr()
			}
			bars[name] = progressbar.NewOptions64(p.Total, progressbar.OptionSetWriter(screen), progressbar.OptionShowBytes(true),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second/10), progressbar.OptionClearOnFinish())
		}
		_ = bars[name].Set64(p.Done) // a bar that cannot be drawn does not stop a download
	}
}
