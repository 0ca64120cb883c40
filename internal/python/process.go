package python

import (
	"bufio"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

//go:embed shim/*.py
var shim embed.FS

// bootstrap reads the shim from its first line of input, so that no file has to be installed.
const bootstrap = `import sys  # a Handrail worker
sys.version_info >= (3, 9) or sys.exit("Handrail needs Python 3.9 or later")
sys.path[0] or sys.path.pop(0)
import json, types
for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, "<%s>" % name, "exec"), module.__dict__)
sys.modules["handrail_worker"].serve()`

// greeting is the worker's first line. Anything before it was printed as Python started.
const greeting = "handrail worker\n"

// StandIn names a package that the shim can stand in for.
type StandIn string

// The stand-ins.
const (
	Dataiku StandIn = "dataiku"
	NeMo    StandIn = "nemo"
)

// program returns a worker's first two lines of input: the shim, and the files to import from.
func program(options *Options) []byte {
	var modules [][2]string
	for _, name := range []string{"handrail_worker", "handrail_" + string(options.StandIn)} {
		if source, err := shim.ReadFile("shim/" + name + ".py"); err == nil {
			modules = append(modules, [2]string{name, string(source)})
		}
	}
	sources := map[string][]byte{}
	for _, path := range options.Files {
		if source, err := os.ReadFile(path); err == nil && strings.HasSuffix(path, ".py") { // or else the import says why
			sources[path] = source
		}
	}
	return fmt.Appendf(nil, "%s\n%s\n", jsondoc.Encode(modules), jsondoc.Encode(sources))
}

// run is the life of a worker's process. It returns why the process ended.
func (w *worker) run(program []byte) error {
	// Linux ties a child's life to the thread that started it, and not to the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	interpreter, err := w.options.interpreter()
	if err != nil {
		return err
	}
	cmd := exec.Command(interpreter, "-B", "-X", "utf8", "-c", bootstrap)
	cmd.Env, cmd.SysProcAttr = environment(), processAttributes()
	// A child of the worker may hold these open, so they are not exec's, which would wait for it.
	replies, repliesEnd := io.Pipe()
	printed, printedEnd := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = repliesEnd, printedEnd, 100*time.Millisecond
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting %s: %w", interpreter, err)
	}
	w.process.Store(cmd.Process)
	kill := context.AfterFunc(w.life, func() { killGroup(cmd.Process) })

	var reading sync.WaitGroup
	reading.Go(func() { w.logLines(printed) })
	reading.Go(func() {
		_, _ = input.Write(program) // if it fails, the process has ended
		if err := w.read(bufio.NewReaderSize(replies, 64<<10), input); !errors.Is(err, io.EOF) {
			w.stop(err)
			_, _ = io.Copy(io.Discard, replies)
		}
	})
	_ = cmd.Wait() // the state says more
	kill()
	killGroup(cmd.Process)
	_, _ = repliesEnd.Close(), printedEnd.Close()
	reading.Wait()
	if cause := context.Cause(w.life); cause != nil {
		return cause
	}
	return &exitError{cmd.ProcessState}
}

// exitError is a process's end that Handrail did not ask for.
type exitError struct{ state *os.ProcessState }

func (e *exitError) Error() string {
	return fmt.Sprintf("the Python worker ended (%s); its last words are in Handrail's log", e.state)
}

func (w *worker) logLines(printed io.Reader) {
	for lines := bufio.NewReaderSize(printed, 64<<10); ; {
		line, _, err := lines.ReadLine() // a longer line comes in pieces
		if err != nil {
			return
		}
		w.logPrinted(line)
	}
}

func (w *worker) logPrinted(line []byte) {
	if line = bytes.TrimRight(line, " \r\n"); len(line) > 0 {
		w.options.Log.Info("Python printed", "text", w.options.Redact(string(line)))
	}
}

// read hands each of the worker's lines to its call.
func (w *worker) read(replies *bufio.Reader, input io.Writer) error {
	for greeted := false; ; {
		line, err := replies.ReadBytes('\n')
		switch {
		case err != nil:
			return err
		case greeted:
			number, rest, _ := bytes.Cut(line, []byte(" "))
			kind, body, whole := bytes.Cut(rest, []byte(" "))
			id, err := strconv.ParseUint(string(number), 10, 64)
			if err != nil || !whole {
				return errors.New("the Python worker wrote something that is no part of the protocol")
			}
			w.deliver(id, event{kind: string(kind), body: bytes.TrimSpace(body)})
		case string(line) == greeting:
			greeted = true
			go w.write(input)
		default:
			w.logPrinted(line)
		}
	}
}

// write sends what has gathered in the outbox, so that a busy worker gets many calls in one read
// and a stuck one holds up no caller.
func (w *worker) write(input io.Writer) {
	for {
		select {
		case <-w.wake:
		case <-w.ended:
			return
		}
		w.mu.Lock()
		lines := w.outbox
		w.outbox = nil
		w.mu.Unlock()
		if _, err := input.Write(lines); err != nil {
			return
		}
	}
}
