package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

type server struct {
	address string
	cmd     *exec.Cmd
	ended   chan struct{}
}

// start returns once the server has given its first answer: NeMo Guardrails loads a config only then.
func (w workload) start(env, command []string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	var said bytes.Buffer
	s := &server{free.Addr().String(), exec.Command(command[0], append(command[1:], port)...), make(chan struct{})}
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), env...), &said
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait() // it is killed
		close(s.ended)
	}()
	for {
		if err = w.ask(s, "Can I renew my books?"); err == nil {
			return s, nil
		} else if !errors.Is(err, syscall.ECONNREFUSED) {
			s.stop()
		}
		select {
		case <-s.ended:
			return nil, fmt.Errorf("%w\n%s", err, &said)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.ended
}

func (w workload) ask(s *server, text string) error {
	body, err := json.Marshal(map[string]any{
		"model": "test-model", "guardrails": map[string]string{"config_id": w.folder}, "messages": []map[string]string{{"role": "user", "content": text}},
	})
	if err != nil {
		return err
	}
	response, err := http.Post("http://"+s.address+"/v1/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(reply, []byte(`"content":"`+w.reply+`"`)) {
		err = fmt.Errorf("the reply was %s", reply)
	}
	return err
}

// cpuMilliseconds adds up the scheduler's count for each thread, which is finer than the process's
// own ticks. Threads that have ended are left out, which can only favour the peer: Go ends none.
func (s *server) cpuMilliseconds() (sum float64) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.cmd.Process.Pid))
	for _, thread := range threads {
		sum += numberAfter(thread, "") / 1e6
	}
	return sum
}

func (s *server) peakMegabytes() float64 {
	return numberAfter(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid), "VmHWM:") * 1024 / 1e6
}

func numberAfter(file, label string) (n float64) {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), label)
	_, _ = fmt.Sscan(rest, &n) // a thread that is gone shows as 0
	return n
}
