package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// allThree runs pattern, pii and secrets on both sides.
const allThree = `
rails:
  input:
    - {check: pattern, words: [zebra, quagga, striped horse], regex: ['ACME-\d{6}']}
    - {check: pii, action: mask}
    - {check: secrets, action: mask}
  output:
    - {check: pattern, words: [zebra, quagga, striped horse], regex: ['ACME-\d{6}']}
    - {check: pii, action: redact}
    - {check: secrets, action: redact}
`

// unrecorded are the flags that turn tracing and audit off.
var unrecorded = []string{"--no-traces", "--no-audit"}

type bench struct {
	dir, handrail string
	servers       []*server
}

type server struct {
	name, address string
	cmd           *exec.Cmd
}

func newBench() (*bench, error) {
	dir, err := os.MkdirTemp("", "handrail-bench")
	if err != nil {
		return nil, err
	}
	b := &bench{dir: dir, handrail: *binary}
	if b.handrail == "" {
		b.handrail = filepath.Join(dir, "handrail")
		if out, err := exec.Command("go", "build", "-o", b.handrail, "github.com/handrail-llm/handrail/cmd/handrail").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("building the gateway: %w\n%s", err, out)
		}
	}
	return b, nil
}

func (b *bench) close() { os.RemoveAll(b.dir) }

func (b *bench) stopServers() {
	for _, s := range b.servers {
		_ = s.cmd.Process.Kill() // it may have ended already
		_ = s.cmd.Wait()
	}
	b.servers = nil
}

// start runs a command, with a free port in place of {port}, and waits until it listens.
func (b *bench) start(name string, env []string, command ...string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{name: name, address: free.Addr().String()}
	free.Close()
	_, port, _ := net.SplitHostPort(s.address)
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], "{port}", port)
	}
	output, err := os.Create(filepath.Join(b.dir, port+".log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	s.cmd = exec.Command(command[0], command[1:]...)
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.Env = output, output, append(os.Environ(), env...)
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	b.servers = append(b.servers, s)
	const patience = 10 * time.Minute // a model may have to be downloaded
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && stat(s.cmd.Process.Pid, 3) != "Z"; time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			return s, conn.Close()
		}
	}
	said, _ := os.ReadFile(output.Name())
	return nil, fmt.Errorf("%s did not start:\n%s", name, said)
}

func (b *bench) startRole(name, role string, args ...string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return b.start(name, nil, append([]string{self, "-role", role, "127.0.0.1:{port}"}, args...)...)
}

// startGateway serves a config's text in front of the upstream at the given address.
func (b *bench) startGateway(name, upstream, config string, flags ...string) (*server, error) {
	home, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(home, "config", "config.yml")
	if err := writeFile(path, config); err != nil {
		return nil, err
	}
	command := append([]string{b.handrail, "serve", "--port", "{port}", "--upstream", "http://" + upstream + "/v1", "--config", path}, flags...)
	return b.start(name, []string{"HANDRAIL_HOME=" + home}, command...)
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// stop ends the server as an operator would, and waits for it.
func (s *server) stop() error {
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return s.cmd.Wait()
}

// stat returns a field of /proc/PID/stat, numbered as in its manual page.
func stat(pid, field int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.Cut(string(line), ") ")
	if fields := strings.Fields(afterName); field-3 < len(fields) {
		return fields[field-3]
	}
	return "Z"
}

// children returns the processes that the server has started, such as Python workers.
func (s *server) children() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && stat(pid, 4) == strconv.Itoa(s.cmd.Process.Pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// cpu includes that of the server's children.
func (s *server) cpu() (total time.Duration) {
	for _, pid := range append(s.children(), s.cmd.Process.Pid) {
		user, _ := strconv.Atoi(stat(pid, 14))
		system, _ := strconv.Atoi(stat(pid, 15))
		total += time.Duration(user+system) * 10 * time.Millisecond
	}
	return total
}

func (s *server) peakMegabytes() float64 { return megabytes(s.cmd.Process.Pid, "VmHWM") }

// megabytes returns a figure of /proc/PID/status.
func megabytes(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), name+":")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes) // a process that is gone shows as 0
	return kibibytes * 1024 / 1e6
}
