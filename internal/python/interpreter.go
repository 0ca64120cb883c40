package python

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Variable names the environment variable that chooses the interpreter.
const Variable = "HANDRAIL_PYTHON"

// interpreter returns the program to run: the one chosen, or that of the first virtual environment
// beside the code, or that of the active one, or the first on the PATH.
func (o *Options) interpreter() (string, error) {
	for _, chosen := range []string{o.Python, os.Getenv(Variable)} {
		if chosen == "" {
			continue
		}
		if program, ok := inEnvironment(chosen); ok {
			return program, nil
		}
		program, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s is neither a Python interpreter nor a virtual environment", chosen)
		}
		return program, nil
	}
	for _, dir := range o.Dirs {
		if program, ok := inEnvironment(filepath.Join(dir, ".venv")); ok {
			return program, nil
		}
	}
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		if program, ok := inEnvironment(active); ok {
			return program, nil
		}
	}
	for _, name := range []string{"python3", "python"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("this needs Python 3.9 or later, and there is no python3 on the PATH; install it, or set " +
		Variable + " to an interpreter or a virtual environment")
}

func inEnvironment(dir string) (program string, ok bool) {
	for _, name := range []string{"bin/python", "Scripts/python.exe"} {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, true
		}
	}
	return "", false
}

// environment is Handrail's, less its own settings, which include its keys.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HANDRAIL_") })
}
