package run

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/handrail-llm/handrail/internal/text"
)

// Watch shows a line about some work until the returned function is called. On a terminal it is
// redrawn in place and then erased. Elsewhere, as in a CI log, one is added every ten seconds.
func Watch(w io.Writer, line func() string) (stop func()) {
	if w == nil {
		return func() {}
	}
	every, layout, last := 10*time.Second, "%s\n", ""
	if isTerminal(w) {
		every, layout, last = 200*time.Millisecond, "\r%s\x1b[K", "\r\x1b[K"
	}
	quit, ticker := make(chan struct{}), time.NewTicker(every)
	go func() {
		for {
			select {
			case <-ticker.C:
				fmt.Fprintf(w, layout, line())
			case <-quit:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		quit <- struct{}{}
		fmt.Fprint(w, last)
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interject prints a line while another is being watched.
func interject(w io.Writer, format string, args ...any) {
	line := text.ForTerminal(fmt.Sprintf(format, args...))
	if isTerminal(w) {
		line = "\r\x1b[K" + line
	}
	if w != nil {
		fmt.Fprintln(w, line)
	}
}

func showProgress(folder *Folder, status func() string) (stop func()) {
	start, before, written := time.Now(), folder.Tally(), folder.written()
	todo := before.Pending + before.Errors
	if w := folder.options.Progress; w != nil && before.Pending < folder.Items {
		fmt.Fprintf(w, "resuming: %d done, %d to retry, %d still to do\n", before.Done, before.Errors, before.Pending)
	}
	return Watch(folder.options.Progress, func() string {
		did := folder.written() - written
		line := fmt.Sprintf("%s: %d of %d", folder.Kind, before.Done+did, folder.Items)
		if errors := folder.Tally().Errors; errors > 0 {
			line += fmt.Sprintf(", %d with errors", errors)
		}
		if each := time.Since(start).Seconds() / float64(did); did > 0 {
			line += fmt.Sprintf(", %.1f a second, %s left", 1/each, time.Duration(each*float64(todo-did))*time.Second)
		}
		if words := status(); words != "" {
			line += ", " + words
		}
		return line
	})
}
