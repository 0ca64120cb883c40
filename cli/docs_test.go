package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pages gives the text of every Markdown page that a user reads, by its path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, pattern := range []string{"../README.md", "../docs/*.md", "../*/README.md", "../examples/*/README.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			found[filepath.ToSlash(path)] = string(text)
		}
	}
	return found
}

func blocks(page, language string) []string {
	var found []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func anchors(page string) []string {
	var found []string
	punctuation := regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return found
}

func TestTheDocsLinkToWhatExists(t *testing.T) {
	all := pages(t)
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for path, page := range all {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), match[1]))
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, match[1])
			} else if match[2] != "" && !slices.Contains(anchors(all[target]), match[2]) {
				t.Errorf("%s links to #%s, which is no heading of %s", path, match[2], target)
			}
		}
		if name := strings.TrimPrefix(path, "../"); strings.HasPrefix(name, "docs/") && !strings.Contains(all["../README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestTheDocsUseCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	helps := map[string]string{}
	command, flag := regexp.MustCompile(`\bhandrail((?: [a-z]+)+)([^|;&#\n]*)`), regexp.MustCompile(` (--[a-z_-]+)`)
	for path, page := range pages(t) {
		script := strings.ReplaceAll(strings.Join(blocks(page, "sh"), "\n"), "\\\n", " ")
		for _, match := range command.FindAllStringSubmatch(script, -1) {
			words := strings.Fields(match[1])
			if _, known := helps[match[1]]; !known {
				help, _ := exec.CommandContext(t.Context(), "handrail", append(words, "--help")...).Output()
				helps[match[1]] = string(help)
			}
			if !strings.Contains(helps[match[1]], "Usage:\n  handrail "+words[0]) {
				t.Errorf("%s: there is no command %q", path, words[0])
			}
			own, _, _ := strings.Cut(match[0], " curl ")
			for _, used := range flag.FindAllStringSubmatch(own, -1) {
				if !regexp.MustCompile(used[1] + `\b`).MatchString(helps[match[1]]) {
					t.Errorf("%s: handrail%s has no flag %s", path, match[1], used[1])
				}
			}
		}
	}
}

// TestTheDocsConfigsLoad lints each in a folder that has the files which the docs leave to the reader.
func TestTheDocsConfigsLoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/docs")); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "handrail", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "HANDRAIL_HOME="+dir, "HF_HOME="+dir, "HF_HUB_OFFLINE=1", "POLICY_KEY=k")
		return cmd.CombinedOutput()
	}
	if printed, err := run("init", "plugin", "house_style"); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	_, noPython := exec.LookPath("python3")
	isConfig := regexp.MustCompile(`(?m)^(rails|models):`)
	for path, page := range pages(t) {
		for _, config := range blocks(page, "yaml") {
			if !isConfig.MatchString(config) || noPython != nil && strings.Contains(config, "plugins:") {
				continue
			}
			if err := os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600); err != nil {
				t.Fatal(err)
			}
			if printed, err := run("lint", "config.yml"); err != nil {
				t.Errorf("%s has a config that does not load:\n%s\n%s", path, config, printed)
			}
		}
	}
}
