package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	maxAttempts = 4
	retryDelay  = 100 * time.Millisecond
	lockPoll    = 50 * time.Millisecond
	// No encoder comes near these. They stop a broken server from filling the disk.
	maxWeightsBytes = 16 << 30
	maxOtherBytes   = 256 << 20
)

// download brings one file into the cache.
type download struct {
	client       *Client
	repo         repository
	commit, file string
	want         expectation
	// opened is a response for the whole file that has not been read yet.
	opened *reply
}

func (d *download) run(ctx context.Context) error {
	if d.want.hash == "" { // the hash names the blob and its lock, and the headers may have it
		opened, err := d.open(ctx, 0)
		if err != nil {
			return err
		}
		defer opened.Close()
		d.opened = opened
	}
	key := cmp.Or(d.want.hash, d.commit+"-"+strings.ReplaceAll(d.file, "/", "--"))
	partial := d.repo.blob(key) + ".incomplete"
	for _, path := range []string{partial, d.repo.lock(key)} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fmt.Errorf("%w; HF_HUB_CACHE sets where models are kept", err)
		}
	}
	lock := flock.New(d.repo.lock(key), flock.SetPermissions(0o664))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockPoll); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil { // some network file systems have no locks, so share no partial file
		partial += "." + rand.Text()
		defer os.Remove(partial)
	}

	if isFile(filepath.Join(d.repo.snapshot(d.commit), d.file)) {
		return nil // the lock's last holder fetched it
	}
	hash := d.want.hash
	if hash == "" || !isFile(d.repo.blob(hash)) {
		var err error
		if hash, err = d.fetch(ctx, partial); err != nil {
			return err
		}
		if err := os.Rename(partial, d.repo.blob(hash)); err != nil {
			return err
		}
	}
	return d.repo.link(d.commit, d.file, hash)
}

func (d *download) open(ctx context.Context, from int64) (*reply, error) {
	if opened := d.opened; opened != nil {
		d.opened = nil
		if from == 0 {
			return opened, nil
		}
		opened.Close()
	}
	opened, err := d.client.get(ctx, fileURL(d.repo, d.commit, d.file), from)
	if err != nil {
		return nil, err
	}
	said := opened.expectation()
	d.want.hash = cmp.Or(d.want.hash, said.hash)
	if d.want.size < 0 {
		d.want.size = said.size
	}
	return opened, nil
}

// fetch completes the partial file and returns its hash. What an interruption leaves is kept for
// next time; what fails verification is dropped.
func (d *download) fetch(ctx context.Context, partial string) (hash string, err error) {
	file, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for attempt := 1; ; attempt++ {
		var from int64
		if from, err = file.Seek(0, io.SeekEnd); err != nil {
			return "", err
		}
		if err = d.receive(ctx, file, from); err == nil {
			if hash, err = d.verify(file); err == nil {
				return hash, file.Sync()
			}
		}
		again := errors.Is(err, errNoAnswer)
		if errors.Is(err, ErrCorrupt) || errors.Is(err, errBadRange) {
			again = from > 0 // the fault may lie in the part that was kept
			if err := file.Truncate(0); err != nil {
				return "", err
			}
		}
		if !again || attempt == maxAttempts {
			return "", err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(retryDelay << (attempt - 1)):
		}
	}
}

// receive appends the rest of the download to a file that has its first bytes.
func (d *download) receive(ctx context.Context, file *os.File, from int64) error {
	if from > 0 && from == d.want.size {
		return nil
	}
	body, err := d.open(ctx, from)
	if err != nil {
		return err
	}
	defer body.Close()
	if body.response.StatusCode == http.StatusOK { // the server ignored the range
		from = 0
	} else if !strings.HasPrefix(body.response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", from)) {
		return errBadRange
	}
	if err := file.Truncate(from); err != nil {
		return err
	}
	limit := int64(maxOtherBytes)
	if d.isWeights() {
		limit = maxWeightsBytes
	}
	if d.want.size > limit {
		return fmt.Errorf("its %d bytes are past the limit of %d", d.want.size, limit)
	} else if d.want.size >= 0 {
		limit = d.want.size
	}
	counter := &meter{download: d, done: from}
	if _, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(file, from), counter), io.LimitReader(body, limit-from+1)); err != nil {
		return err
	}
	if counter.done > limit {
		return fmt.Errorf("%w: it runs past %d bytes", ErrCorrupt, limit)
	} else if counter.done < d.want.size {
		return fmt.Errorf("%w: the file stopped at %d of %d bytes", errNoAnswer, counter.done, d.want.size)
	}
	return nil
}

func (d *download) isWeights() bool { return strings.HasSuffix(d.file, ".safetensors") }

// verify returns the hash under which the hub keeps the file, having compared it if it is known.
func (d *download) verify(file *os.File) (string, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	if len(d.want.hash) == 2*sha1.Size || d.want.hash == "" && !d.isWeights() {
		digest = sha1.New()
		fmt.Fprintf(digest, "blob %d\x00", size)
	}
	if _, err := io.Copy(digest, io.NewSectionReader(file, 0, size)); err != nil {
		return "", err
	}
	hash := hex.EncodeToString(digest.Sum(nil))
	if d.want.hash != "" && hash != d.want.hash {
		return "", fmt.Errorf("%w: its hash is %s, but the hub says %s; try again", ErrCorrupt, hash, d.want.hash)
	}
	d.report(size, size)
	return hash, nil
}

func (d *download) report(done, total int64) {
	if d.client.Progress != nil {
		d.client.Progress(Progress{Model: d.repo.name, File: d.file, Done: done, Total: total})
	}
}

// meter reports the bytes written to it, leaving the last report until the file is verified.
type meter struct {
	download *download
	done     int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	if total := m.download.want.size; m.done < total || total < 0 {
		m.download.report(m.done, total)
	}
	return len(p), nil
}
