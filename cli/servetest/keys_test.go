//go:build linux

package servetest

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func TestTheLifeOfAKey(t *testing.T) {
	s := newSite(t)
	s.refuses("needs a key", "serve", "--host", "0.0.0.0", "--port", "0")
	p := s.serve()
	p.wants(200, p.chat("hello"))

	key := s.run("keys", "create", "web", "--rate", "600/m")
	if !regexp.MustCompile(`^hr_[A-Za-z0-9]{40,}$`).MatchString(key) {
		t.Fatalf("the key is %q", key)
	}
	p.wants(200, p.chat("hello", "X-Api-Key", key))
	p.wants(401, p.chat("hello"))
	s.has(s.run("keys", "list"), "web", key[len(key)-4:], "chat,checks", "600/m")
	s.refuses("exists already", "keys", "create", "web")
	s.refuses(`did you mean "admin"`, "keys", "create", "ops", "--scope", "admn")
	s.refuses("600/m", "keys", "create", "ops", "--rate", "0/s")
	s.refuses(`did you mean "web"`, "keys", "revoke", "wbe")
	s.refuses("name what to do", "keys", "revok", "web")

	s.run("keys", "revoke", key)
	p.eventually("the key is refused", func() bool { return p.chat("hello", "X-Api-Key", key).status == 401 })
	p.wants(401, p.chat("hello"))
	p.wants(401, s.serve().chat("hello"))
	s.refuses("needs a key", "serve", "--host", "0.0.0.0", "--port", "0")
	s.has(s.run("keys", "list", "--format", "jsonl"), `"revoked":"20`)
}

func TestNoKeyIsLoggedOrStored(t *testing.T) {
	s := newSite(t)
	callers, upstreams := "the-callers-own-words", "the-upstreams-own-words"
	s.model = llmtest.Func(func(req *llm.Request) llmtest.Answer {
		if text := req.Messages[0].Text(); req.Model != "small" {
			return llmtest.Answer{Err: llm.Errorf(401, "bad_key", "refused %s for %s", text, req.Model)}
		}
		return llmtest.Text(req.Messages[0].Text())
	})
	key := s.run("keys", "create", "ops", "--scope", "admin")
	s.env = []string{"HANDRAIL_UPSTREAM_KEY=" + upstreams}
	p := s.serve("--trace-content", "full", "--log-level", "debug", "--log-format", "json")
	header, all := []string{"X-Handrail-Key", key, "Authorization", "Bearer " + callers}, key+" "+callers+" "+upstreams

	answered := p.wants(200, p.chat("ann@example.com has "+all, header...))
	failed := p.wants(401, p.call("/v1/chat/completions", `{"model":"`+all+`","messages":[{"role":"user","content":"ann@example.com `+all+`"}]}`, header...))
	p.wants(404, p.call("/"+key, "", header...))
	kept := p.wants(200, p.call("/metrics", "", header...)).body
	p.stop()

	kept += p.log() + s.run("traces") + s.run("traces", answered.traceID) + s.run("traces", failed.traceID) + s.run("audit", "export") + s.run("keys", "list")
	s.has(kept, "ann@example.com has [HANDRAIL_KEY] [KEY] [KEY]", `"msg":"a request failed"`, `"key":"ops"`)
	files, _ := filepath.Glob(filepath.Join(s.home, "*"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		s.must(err)
		kept += string(content)
	}
	s.lacks(kept, key[3:], callers, upstreams)
}

func TestTLS(t *testing.T) {
	s := newSite(t)
	lender := httptest.NewTLSServer(http.NotFoundHandler()) // of a certificate, and a client that trusts it
	defer lender.Close()
	private, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	s.must(err)
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	cert, key := filepath.Join(s.config, "cert.pem"), filepath.Join(s.config, "key.pem")

	s.refuses("tls-key", "serve", "--tls-cert", cert)
	s.refuses("load the certificate", "serve", "--tls-cert", key, "--tls-key", cert)
	p := s.serve("--tls-cert", cert, "--tls-key", key)
	p.client = lender.Client()
	p.wants(200, p.chat("hello"), "hello")
	s.has(p.url, "https://")
}
