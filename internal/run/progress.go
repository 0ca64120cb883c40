package run

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// Watch shows a line about some work until the returned function is called. On a terminal it is
// redrawn in place and then erased. Elsewhere, as in a CI log, one is added every ten seconds.
func Watch(w io.Writer, line func() string) (stop func()) {
	if w == nil {
		return func() {}
	}
	every, layout, last := 10*time.Second, "%s\n", ""
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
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

func showProgress(folder *Folder, pace *pace) (stop func()) {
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
		if window := pace.slowedTo(); window > 0 {
			line += fmt.Sprintf(", slowed to %d at once", window)
		}
		return line
	})
}
