package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/html/charset"
)

const fetchTimeout = 2 * time.Minute

// IsURL reports whether a source is fetched, rather than read from the disk.
func IsURL(source string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(source), "://")
	return found && (scheme == "http" || scheme == "https")
}

func (r *reader) readSource(ctx context.Context, source string) error {
	if IsURL(source) {
		return r.readURL(ctx, source)
	}
	if source == "" {
		return errors.New("the path of the documents is empty")
	}
	if !filepath.IsAbs(source) {
		source = filepath.Join(r.Dir, source)
	}
	matches := []string{source}
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		options := []doublestar.GlobOption{doublestar.WithNoHidden()}
		if strings.Contains(source, "**") { // as in a shell, since links can form a loop
			options = append(options, doublestar.WithNoFollow())
		}
		if matches, _ = doublestar.FilepathGlob(source, options...); len(matches) == 0 { // a bad pattern matches nothing
			return fmt.Errorf("there are no documents at %s: no such file or folder", source)
		}
	}
	for _, match := range matches {
		r.readPath(ctx, match, "")
	}
	return nil
}

// readPath reads a file or a folder. within leads to it from the folder that was given, and is
// empty for what the user named.
func (r *reader) readPath(ctx context.Context, name, within string) {
	resolved, err := filepath.EvalSymlinks(name)
	if resolved, _ = filepath.Abs(resolved); err == nil && r.seen[resolved] || ctx.Err() != nil {
		return
	}
	info, err := os.Stat(name)
	if err != nil {
		r.leaveOut(name, withoutPath(err))
		return
	}
	f := &file{label: name, ending: strings.ToLower(filepath.Ext(name))}
	if _, known := formats[f.ending]; within != "" && !info.IsDir() && (!known || !info.Mode().IsRegular()) {
		r.passedOver = append(r.passedOver, name)
		return
	}
	if r.seen[resolved] = true; info.IsDir() {
		r.readFolder(ctx, name, within)
		return
	}
	f.Name = filepath.Base(name)
	f.Path = cmp.Or(within, f.Name)
	if f.data, err = readFile(name, info.Size()); err != nil {
		r.leaveOut(name, withoutPath(err))
		return
	}
	r.read(ctx, f)
}

func (r *reader) readFolder(ctx context.Context, name, within string) {
	entries, err := os.ReadDir(name)
	if err != nil {
		r.leaveOut(name, withoutPath(err))
	}
	for _, entry := range entries {
		// Word keeps a file that starts with ~$ beside each document that is open.
		if own := entry.Name(); !strings.HasPrefix(own, ".") && !strings.HasPrefix(own, "~$") && own != "__MACOSX" && own != "node_modules" {
			r.readPath(ctx, filepath.Join(name, own), path.Join(within, own))
		}
	}
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

var errTooLarge = fmt.Errorf("it is larger than %d MB, the limit; split it", MaxBytes>>20)

func readFile(name string, size int64) ([]byte, error) {
	if size > MaxBytes {
		return nil, errTooLarge
	}
	opened, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return readLimited(opened)
}

func readLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// endings are those of the media types that say more than a URL does.
var endings = map[string]string{
	"application/pdf": ".pdf", "text/html": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md",
	"text/csv": ".csv", "application/json": ".json",
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}

func (r *reader) readURL(ctx context.Context, source string) error {
	address, err := url.Parse(source)
	if err != nil {
		return fmt.Errorf("a document's URL cannot be read: %w", errors.Unwrap(err))
	}
	if r.seen[source] {
		return nil
	}
	r.seen[source] = true
	// A password or a signed query must reach no message or citation.
	shown := (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	f := &file{label: shown, Document: Document{Name: path.Base(path.Join(address.Hostname(), address.Path)), Path: shown}}
	data, header, err := fetch(ctx, source)
	if err != nil {
		r.leaveOut(shown, err)
		return ctx.Err()
	}
	mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // without one, a name's ending decides
	_, attachment, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	if encoding, name := charset.Lookup(parameters["charset"]); encoding != nil && name != "utf-8" && strings.HasPrefix(mediaType, "text/") {
		data, _ = encoding.NewDecoder().Bytes(data) // which replaces what it cannot read
	}
	f.data, f.ending = data, cmp.Or(endings[mediaType], strings.ToLower(path.Ext(cmp.Or(attachment["filename"], address.Path))))
	r.read(ctx, f)
	return nil
}

func fetch(ctx context.Context, address string) (data []byte, header http.Header, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, err
	}
	response, err := (&http.Client{Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, nil, fmt.Errorf("it cannot be fetched: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, err = readLimited(response.Body)
	return data, response.Header, err
}
