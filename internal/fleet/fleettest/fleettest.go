//go:build unix

// Package fleettest starts what tests and benchmarks of workers need: a Postgres of their own, which
// they may restart, and handrail processes.
package fleettest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// ErrNoPostgres says that the server's programs are not installed.
var ErrNoPostgres = errors.New("initdb is neither on PATH nor under /usr/lib/postgresql; install Postgres")

// Postgres is a server on loopback, with its data in a temporary folder.
type Postgres struct {
	URL           string
	programs, dir string
	port          int
}

// StartPostgres makes a cluster and starts it.
func StartPostgres() (*Postgres, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return nil, ErrNoPostgres
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Postgres{programs: filepath.Dir(found[len(found)-1]), port: free.Addr().(*net.TCPAddr).Port}
	p.URL = fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable", free.Addr())
	free.Close()
	if p.dir, err = os.MkdirTemp("", "handrail-postgres"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = exec.Command("chown", "postgres", p.dir).Run()
	}
	if err == nil {
		err = p.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
	}
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		p.Remove()
		return nil, err
	}
	return p, nil
}

// run runs one of the server's programs, which refuse to run as root.
func (p *Postgres) run(program string, args ...string) error {
	command := append([]string{filepath.Join(p.programs, program), "-D", filepath.Join(p.dir, "data")}, args...)
	if os.Geteuid() == 0 {
		command = append([]string{"runuser", "-u", "postgres", "--"}, command...)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = p.dir
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, said)
	}
	return nil
}

// Start starts the server, and waits until it answers.
func (p *Postgres) Start() error {
	return p.run("pg_ctl", "-l", filepath.Join(p.dir, "log"), "-w", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k %s", p.port, p.dir), "start")
}

// Crash stops the server with no checkpoint and no word to its clients.
func (p *Postgres) Crash() error { return p.run("pg_ctl", "-m", "immediate", "stop") }

// Remove stops the server and deletes its data.
func (p *Postgres) Remove() {
	_ = p.Crash() // it may not be running
	_ = os.RemoveAll(p.dir)
}

// Process is a running command, whose standard error can be read as it goes.
type Process struct {
	*exec.Cmd
	done chan struct{}

	mu   sync.Mutex
	said bytes.Buffer
	peak int
}

// Start starts a command.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{Cmd: cmd, done: make(chan struct{})}
	cmd.Stderr = p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the exit code says it
		close(p.done)
	}()
	return p, nil
}

func (p *Process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.said.Write(b)
}

// Said returns the standard error so far.
func (p *Process) Said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.said.String()
}

// Await waits for some words on standard error.
func (p *Process) Await(words string) error {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if ended := p.ended(); strings.Contains(p.Said(), words) {
			return nil
		} else if ended {
			break
		}
	}
	return fmt.Errorf("%s never said %q, only:\n%s", p.Args[1], words, p.Said())
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Exit waits for the process to end, and returns its exit code.
func (p *Process) Exit() int {
	for !p.ended() {
		p.Peak()
		time.Sleep(10 * time.Millisecond)
	}
	return p.ProcessState.ExitCode()
}

// Stop sends a signal, and returns the exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	_ = p.Process.Signal(signal) // it may have ended already
	return p.Exit()
}

// Peak returns the most memory, in MB, that Linux has been seen to give the process. The figure in
// its rusage would include its parent's.
func (p *Process) Peak() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	fields := strings.Fields(string(status))
	if i := slices.Index(fields, "VmHWM:"); i >= 0 && !p.ended() {
		p.peak, _ = strconv.Atoi(fields[i+1])
	}
	return float64(p.peak) / 1024
}

// WriteAnswers writes a table for the score command, in which every tenth answer is made up.
// Each id is padded to so many bytes, which makes rows large and no dearer to score.
func WriteAnswers(path string, rows, idBytes int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for i := range rows {
		answer := fmt.Sprintf("Order %d left the warehouse on Monday.", i)
		if i%10 == 0 {
			answer = "Penguins deliver parcels by moonlight."
		}
		fmt.Fprintf(out, `{"id":"%0*d","answer":%q,"context":"Order %d left the warehouse on Monday. It goes by road."}`+"\n", idBytes, i, answer, i)
	}
	return errors.Join(out.Flush(), file.Close())
}
