package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// pageTimeout is far more than any page needs, short of one made to hang a reader.
	pageTimeout = time.Minute
	// pdfMemoryPages of 64 KB make 2 GB.
	pdfMemoryPages = 1 << 15
)

// pdfReader runs PDFium as WebAssembly, where it can reach no file and no network.
type pdfReader struct {
	cacheDir string
	pool     pdfium.Pool
}

func (p *pdfReader) start(ctx context.Context) (err error) {
	if p.pool != nil {
		return nil
	}
	runtime := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(pdfMemoryPages).WithCloseOnContextDone(true)
	if p.cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(p.cacheDir, "pdf-reader")); err == nil { // else it is only slower
			runtime = runtime.WithCompilationCache(cache)
		}
	}
	p.pool, err = webassembly.Init(webassembly.Config{
		Context: experimental.WithCompilationWorkers(ctx, 4), MaxTotal: 1, MaxIdle: 1,
		RuntimeConfig: runtime, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		p.pool = nil
		return fmt.Errorf("the PDF reader did not start: %w", err)
	}
	return nil
}

func (p *pdfReader) close() {
	if p.pool != nil {
		_ = p.pool.Close() // it holds only memory
		p.pool = nil
	}
}

// A pdfPage is what PDFium finds on a page. unread means that it shows something, but has no text.
type pdfPage struct {
	text   string
	unread bool
}

func (p *pdfReader) pages(ctx context.Context, data []byte) (pages []pdfPage, err error) {
	if err := p.start(ctx); err != nil {
		return nil, err
	}
	instance, err := p.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("the PDF reader did not start: %w", err)
	}
	watchdog := time.AfterFunc(pageTimeout, func() { _ = instance.Kill() })
	defer func() {
		if watchdog.Stop() {
			_ = instance.Close()
		} else {
			pages, err = nil, fmt.Errorf("a page took more than %s to read", pageTimeout)
		}
	}()
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return nil, errors.New("it is encrypted; save a copy that has no password")
	} else if err != nil {
		return nil, errors.New("it is broken, or not a PDF file; download or export it again")
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, fmt.Errorf("it is broken: %w", err)
	}
	for i, size := 0, 0; i < count.PageCount && ctx.Err() == nil; i++ {
		watchdog.Reset(pageTimeout)
		page := readPage(instance, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}})
		if size += len(page.text); size > MaxBytes {
			return nil, errTooLarge
		}
		pages = append(pages, page)
	}
	return pages, ctx.Err()
}

func readPage(instance pdfium.Pdfium, page requests.Page) pdfPage {
	text, err := pageText(instance, page)
	if strings.TrimSpace(text) != "" {
		return pdfPage{text: text}
	}
	objects, fault := instance.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	return pdfPage{unread: err != nil || fault != nil || objects.Count > 0}
}

// pageText stands in for the library's GetPageText, which makes a call for each character.
func pageText(instance pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) //nolint:errcheck // it frees memory
	size, err := instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || size.Count <= 0 {
		return "", err
	}
	found, err := instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: size.Count})
	if err != nil {
		return "", err
	}
	return found.Text, nil
}

func (r *reader) readPDF(ctx context.Context, f *file) error {
	pages, err := r.pdf.pages(ctx, f.data)
	if err != nil {
		return err
	}
	var unread []int
	texts := make([]string, len(pages))
	for i, page := range pages {
		if texts[i] = page.text; page.unread {
			unread = append(unread, i+1)
		}
	}
	const cure = "add text with an OCR tool such as ocrmypdf"
	if len(unread) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return errors.New("it is scanned: its pages are pictures with no text; " + cure)
	} else if len(unread) > 0 {
		r.Warn(fmt.Errorf("%s: pages %v are left out: they are scanned or hold only pictures; %s", f.label, unread, cure))
	}
	f.Parts = reflow(texts)
	return r.add(f.Document)
}
