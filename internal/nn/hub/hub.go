// Package hub turns a model's name into a local folder, downloading from the Hugging Face hub
// whatever the cache lacks.
//
// The cache and its variables are those of the Python client, so either reads what the other
// fetched. A file appears in the cache only when it is whole and verified. A model that is
// cached is used as it is: no request asks whether its branch has moved on.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The failures that a caller may want to tell apart, with [errors.Is].
var (
	ErrNotFound      = errors.New("not found")
	ErrGated         = errors.New("access is restricted")
	ErrOffline       = errors.New("not in the cache, and HF_HUB_OFFLINE forbids a download")
	ErrNoSafetensors = errors.New("has no safetensors weights")
	ErrNoTokenizer   = errors.New("has no tokenizer.json, vocab.txt, or vocab.json with merges.txt")
	ErrCorrupt       = errors.New("the download is corrupt")
)

// Progress reports on one file. The last report of a finished file has Done equal to Total.
type Progress struct {
	Model, File string
	// Done and Total count bytes. Total is -1 while the server has not given the size.
	Done, Total int64
}

// Client finds models. Start from [New]. It is safe for concurrent use, also across processes.
type Client struct {
	Endpoint string // the hub's base URL
	Token    string // sent to Endpoint's host alone
	Cache    string // the cache's folder
	Offline  bool
	// Patience is how long a server may stay silent before the attempt is given up.
	Patience time.Duration
	// Progress, if set, is called as files arrive.
	Progress func(Progress)
	// Accept, if set, is shown the folder once it holds config.json, so that a model which
	// cannot be run is refused before its weights are fetched.
	Accept func(dir string) error
}

// New returns a client set up by the standard HF_ variables.
func New() *Client {
	userHome, _ := os.UserHomeDir() // if there is none, the cache is relative to the working folder
	path := func(variable string) string {
		value := os.Getenv(variable)
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			return filepath.Join(userHome, rest)
		}
		return value
	}
	caches := cmp.Or(path("XDG_CACHE_HOME"), filepath.Join(userHome, ".cache"))
	home := cmp.Or(path("HF_HOME"), filepath.Join(caches, "huggingface"))
	stored, _ := os.ReadFile(cmp.Or(path("HF_TOKEN_PATH"), filepath.Join(home, "token"))) // most users have none
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	offline := strings.ToUpper(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE")))
	return &Client{
		Endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		Token:    strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(stored))),
		Cache:    cmp.Or(path("HF_HUB_CACHE"), path("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub")),
		Offline:  slices.Contains([]string{"1", "ON", "YES", "TRUE"}, offline),
		Patience: time.Duration(max(seconds, 0)) * time.Second,
	}
}

// Resolve returns a folder that holds a model's config, tokenizer and weights. The name is a
// folder, if there is one of that name, and otherwise "owner/model" or "owner/model@revision".
func (c *Client) Resolve(ctx context.Context, name string) (string, error) {
	return c.resolve(ctx, name, true)
}

// ResolveTokenizer is [Client.Resolve] without the weights.
func (c *Client) ResolveTokenizer(ctx context.Context, name string) (string, error) {
	return c.resolve(ctx, name, false)
}

func (c *Client) resolve(ctx context.Context, name string, weights bool) (dir string, err error) {
	needs := checkpoint{weights: weights, accept: c.Accept}
	switch {
	case IsFolder(name):
		dir, err = name, needs.inFolder(name)
	case filepath.IsAbs(name) || strings.HasPrefix(name, "."):
		err = fmt.Errorf("folder %w", ErrNotFound)
	default:
		dir, err = c.fromHub(ctx, name, needs)
	}
	if err != nil {
		return "", fmt.Errorf("model %s: %w", name, err)
	}
	return dir, nil
}

// IsFolder reports whether a model's name is that of a folder which exists.
func IsFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (c *Client) fromHub(ctx context.Context, name string, needs checkpoint) (string, error) {
	repo, revision, err := parseName(c.Cache, name)
	if err != nil {
		return "", err
	}
	// A cache that Python filled may have all that is required, yet not say whether the hub has
	// the optional files. That is worth one question to the hub, but not a failure.
	var usable string
	if commit, ok := repo.commit(revision); ok {
		switch settled, err := repo.inspect(commit, needs); {
		case err == nil && (settled || c.Offline):
			return repo.snapshot(commit), nil
		case err == nil:
			usable = repo.snapshot(commit)
		case settled && c.Offline: // no download would mend it
			return "", err
		}
	}
	if c.Offline {
		return "", fmt.Errorf("%w; run `handrail models pull %s` where there is a network, and copy %s", ErrOffline, name, repo.dir)
	}
	dir, err := c.pull(ctx, repo, revision, needs)
	if err != nil && usable != "" && ctx.Err() == nil {
		return usable, nil
	}
	return dir, err
}

func (c *Client) pull(ctx context.Context, repo repository, revision string, needs checkpoint) (string, error) {
	listing, err := c.describe(ctx, repo, revision)
	if err != nil {
		return "", err
	}
	dir := repo.snapshot(listing.commit)
	err = needs.gather(dir, func(file string) (bool, error) {
		if isFile(filepath.Join(dir, file)) {
			return true, nil
		}
		err := ErrNotFound
		if want, ok := listing.lookUp(file); ok {
			d := download{client: c, repo: repo, commit: listing.commit, file: file, want: want}
			err = d.run(ctx)
			if err != nil && listing.files != nil {
				return false, fmt.Errorf("downloading %s: %w", file, err) // it is listed, so it is not just absent
			}
		}
		if errors.Is(err, ErrNotFound) {
			return false, writeFile(repo.absence(listing.commit, file), "")
		} else if err != nil {
			return false, fmt.Errorf("downloading %s: %w", file, err)
		}
		return true, nil
	})
	if err != nil {
		return "", err
	}
	// The branch moves last, so that an interrupted update leaves the old snapshot in use.
	if revision != listing.commit {
		err = writeFile(repo.ref(revision), listing.commit)
	}
	return dir, err
}
