//go:build unix

package main

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peer.py
var peerScript string

// startPeer runs the model in dir in ONNX Runtime. Its export is kept in the user's cache folder.
func startPeer(python, dir string) (run side, stop func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, nil, err
	}
	export := filepath.Join(cache, "handrail-bench", fmt.Sprintf("%.8x.onnx", sha256.Sum256([]byte(dir))))
	command := exec.Command(python, "-W", "ignore", "-c", peerScript, dir, export)
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := command.Start(); err != nil {
		return nil, nil, err
	}
	requests, replies := json.NewEncoder(input), json.NewDecoder(output)
	run = func(ids []int32, runs int) (t timing, err error) {
		if err = requests.Encode(map[string]any{"ids": ids, "runs": runs}); err == nil {
			err = replies.Decode(&t)
		}
		if err != nil {
			return t, fmt.Errorf("the ONNX Runtime peer gave no answer; check -python: %w", err)
		}
		return t, nil
	}
	return run, func() {
		input.Close()
		_ = command.Wait() // a failure has already shown as a missing answer
	}, nil
}
