package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/plugin"
)

// defaultFolder is where init writes and lint looks, unless told.
const defaultFolder = "guardrails"

func newInit(options Options) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a config to start from",
		Long: `Write a commented config to start from, in FOLDER (default: ` + defaultFolder + `).

The default preset is the built-in policy. The full preset adds checks that run local models,
which are downloaded when they are first needed.`,
		Example: "  handrail init\n  handrail init my-rails --preset full",
		Args:    cobra.MaximumNArgs(1),
	}
	preset := choiceFlag(cmd, "preset", "the policy to start from", assemble.Presets()...)
	cmd.Flags().BoolVar(&force, "force", false, "replace a config that is there")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := append(args, defaultFolder)[0]
		file := filepath.Join(path, "config.yml")
		if strings.HasSuffix(path, ".yml") || strings.HasSuffix(path, ".yaml") {
			file = path
		}
		if err := writeNew(file, assemble.Preset(preset.value), force); err != nil {
			return err
		}
		say(cmd.OutOrStdout(), `Wrote %s. Edit it, and then:

  handrail lint %[2]s
  handrail check --config %[2]s "my card is 4111 1111 1111 1111"
  handrail serve --config %[2]s`, file, path)
		return nil
	}
	cmd.AddCommand(newInitPlugin(options), newInitTarget())
	return cmd
}

func newInitPlugin(options Options) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "plugin NAME",
		Short: "Write a Python guardrail to start from",
		Long: `Write a plugin in the folder NAME: a Python guardrail of that name, a config that uses it,
and a test.`,
		Example: "  handrail init plugin house_style\n  handrail init plugin guardrails/house_style",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a plugin that is there")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, name := args[0], filepath.Base(args[0])
		builder, err := assemble.NewBuilder(models.Options{}, options.Checks)
		if err != nil {
			return err
		}
		if _, taken := builder.Spec(strings.ToLower(name)); taken {
			return fmt.Errorf("there is already a check named %q; choose another name", name)
		}
		files, err := plugin.Starter(name)
		if err != nil {
			return err
		}
		if there, _ := os.ReadDir(dir); len(there) > 0 && !force {
			return fmt.Errorf("%s is there already; name another folder, or replace it with --force", dir)
		}
		for file, content := range files {
			if err := writeNew(filepath.Join(dir, file), content, force); err != nil {
				return err
			}
		}
		say(cmd.OutOrStdout(), `Wrote %s. Edit it, and then:

  handrail check --config %[2]s "What is a zebra?"
  python3 %s
  handrail serve --config %[2]s`, filepath.Join(dir, plugin.GuardrailsFolder, name, "guardrail.py"), dir, filepath.Join(dir, "test_guardrail.py"))
		return nil
	}
	return cmd
}

// writeNew writes a file, with its folder, and replaces one that is there only if told to.
func writeNew(path string, content []byte, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := os.O_EXCL
	if replace {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already; name another folder, or replace it with --force", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
