package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPatience = 30 * time.Second
	maxRedirects    = 10
	maxListingBytes = 32 << 20
)

var (
	// errNoAnswer marks the failures that another attempt may cure.
	errNoAnswer = errors.New("no answer from the hub")
	errSilent   = errors.New("timed out; HF_HUB_DOWNLOAD_TIMEOUT sets how many seconds to wait")
	errBadRange = errors.New("the hub cannot resume from there")
)

// expectation is what a file should turn out to be.
type expectation struct {
	hash string // SHA-256, or git's SHA-1 of the blob; empty if unknown
	size int64  // -1 if unknown
}

// listing describes a revision. Its files are nil if the hub is a mirror that does not list them.
type listing struct {
	commit string
	files  map[string]expectation
}

func (l listing) lookUp(file string) (want expectation, mayExist bool) {
	if l.files == nil {
		return expectation{size: -1}, true
	}
	want, mayExist = l.files[file]
	return want, mayExist
}

func (c *Client) describe(ctx context.Context, repo repository, revision string) (listing, error) {
	found, err := c.list(ctx, repo, revision)
	if errors.Is(err, errNoAnswer) || ctx.Err() != nil {
		return found, err
	} else if err != nil {
		// Some mirrors serve only files. If the model is missing or gated, this request says so too.
		reply, err := c.get(ctx, fileURL(repo, revision, configFile), 0)
		if err != nil {
			return found, err
		}
		reply.Close()
		found = listing{commit: reply.hub.Get("X-Repo-Commit")}
	}
	if commitPattern.MatchString(revision) {
		found.commit = revision
	}
	if !commitPattern.MatchString(found.commit) {
		return found, fmt.Errorf("the hub does not say which commit %q is; check HF_ENDPOINT, or give the commit after an @", revision)
	}
	return found, nil
}

func (c *Client) list(ctx context.Context, repo repository, revision string) (listing, error) {
	reply, err := c.get(ctx, "/api/models/"+repo.name+"/revision/"+url.PathEscape(revision)+"?blobs=true", 0)
	if err != nil {
		return listing{}, err
	}
	defer reply.Close()
	var model struct {
		SHA      string
		Siblings []struct {
			Name   string `json:"rfilename"`
			BlobID string
			Size   int64
			LFS    struct{ SHA256 string }
		}
	}
	if err := json.NewDecoder(io.LimitReader(reply, maxListingBytes)).Decode(&model); err != nil {
		return listing{}, err
	}
	if len(model.Siblings) == 0 {
		return listing{}, errors.New("the hub lists no files")
	}
	found := listing{model.SHA, map[string]expectation{}}
	for _, file := range model.Siblings {
		found.files[file.Name] = expectation{asHash(cmp.Or(file.LFS.SHA256, file.BlobID)), cmp.Or(file.Size, -1)}
	}
	return found, nil
}

func fileURL(repo repository, revision, file string) string {
	return "/" + repo.name + "/resolve/" + url.PathEscape(revision) + "/" + file
}

// asHash returns the hash in an ETag, or "" if it holds something else.
func asHash(tag string) string {
	if tag = strings.Trim(strings.TrimPrefix(tag, "W/"), `"`); hashPattern.MatchString(tag) {
		return tag
	}
	return ""
}

// reply is a response whose body fails when it stalls.
type reply struct {
	response *http.Response
	// hub holds the headers from the hub's own host. A file server's ETag is not the file's hash.
	hub      http.Header
	watchdog *time.Timer
	patience time.Duration
	cancel   context.CancelCauseFunc
}

func (r *reply) Read(p []byte) (int, error) {
	r.watchdog.Reset(r.patience)
	defer r.watchdog.Stop()
	n, err := r.response.Body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return n, err
}

func (r *reply) Close() {
	r.response.Body.Close()
	r.cancel(nil)
}

// expectation is what the headers say of the whole file.
func (r *reply) expectation() expectation {
	want := expectation{asHash(cmp.Or(r.hub.Get("X-Linked-Etag"), r.hub.Get("Etag"))), r.response.ContentLength}
	if r.response.StatusCode == http.StatusPartialContent {
		want.size = -1
	}
	_, total, _ := strings.Cut(r.response.Header.Get("Content-Range"), "/")
	if size, err := strconv.ParseInt(cmp.Or(r.hub.Get("X-Linked-Size"), total), 10, 64); err == nil {
		want.size = size
	}
	return want
}

// get requests a path on the hub, from a byte on. It never uses HEAD, which some mirrors refuse.
func (c *Client) get(ctx context.Context, path string, from int64) (*reply, error) {
	request, err := http.NewRequest(http.MethodGet, c.Endpoint+path, nil)
	if err != nil || request.URL.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not a URL such as https://huggingface.co")
	}
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "handrail")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	r := &reply{hub: http.Header{}, patience: cmp.Or(c.Patience, defaultPatience), cancel: cancel}
	r.watchdog = time.AfterFunc(r.patience, func() { cancel(errSilent) })
	defer r.watchdog.Stop()

	isHub := func(u *url.URL) bool { return u.Scheme == request.URL.Scheme && u.Host == request.URL.Host }
	note := func(response *http.Response) {
		for _, key := range []string{"X-Repo-Commit", "X-Linked-Etag", "X-Linked-Size", "Etag"} {
			if value := response.Header.Get(key); value != "" && isHub(response.Request.URL) {
				r.hub.Set(key, value)
			}
		}
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		note(next.Response)
		if !isHub(next.URL) { // net/http would pass the token on to subdomains and other ports
			next.Header.Del("Authorization")
		}
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		return nil
	}}
	r.response, err = client.Do(request.WithContext(ctx)) //nolint:bodyclose // reply.Close does
	if err != nil {
		cancel(nil)
		// The outer error quotes the URL, which may be a signed one.
		return nil, fmt.Errorf("%w at %s: %w", errNoAnswer, request.URL.Host, errors.Unwrap(err))
	}
	note(r.response)
	if err := refusal(r.response); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func refusal(response *http.Response) error {
	switch status, code := response.StatusCode, response.Header.Get("X-Error-Code"); {
	case status == http.StatusOK || status == http.StatusPartialContent:
		return nil
	case code == "GatedRepo":
		return fmt.Errorf("%w: accept the model's terms on its page, and set HF_TOKEN to that account's token", ErrGated)
	case code == "RevisionNotFound":
		return fmt.Errorf("revision %w on the hub", ErrNotFound)
	case status == http.StatusNotFound || code == "RepoNotFound":
		return fmt.Errorf("%w on the hub; check the name, and set HF_TOKEN if the model is private", ErrNotFound)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		// The hub answers so for a name that does not exist too, in order to hide private ones.
		return fmt.Errorf("%w or there is no such model (status %d); check the name and HF_TOKEN", ErrGated, status)
	case status == http.StatusRequestedRangeNotSatisfiable:
		return errBadRange
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("%w: status %d; try again later", errNoAnswer, status)
	default:
		return fmt.Errorf("the hub answered with status %d", status)
	}
}
