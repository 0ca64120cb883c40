//go:build linux && integration

package servetest

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail/internal/store/storetest"
)

func onPostgres(t *testing.T) *site {
	s := newSite(t)
	s.env = []string{"HANDRAIL_DATABASE=" + storetest.Postgres(t)}
	return s
}

func TestKillOnPostgres(t *testing.T) { killUnderLoad(onPostgres(t)) }

func TestReplicasOnPostgres(t *testing.T) { twoReplicas(onPostgres(t)) }

func TestALostPostgres(t *testing.T) {
	s := newSite(t)
	location, err := url.Parse(storetest.Postgres(t))
	s.must(err)
	link := newLink(s, location.Host)
	password, given := location.User.Password()
	if !given { // a server that trusts its callers ignores it
		password = "pass" + "w0rd-for-tests"
	}
	location.Host, location.User = link.Addr().String(), url.UserPassword(location.User.Username(), password)
	s.env = []string{"HANDRAIL_DATABASE=" + location.String()}

	p := s.serve()
	link.cut(true)
	whileDown(p)
	link.cut(false)
	onceBack(p)
	p.stop()
	s.lacks(p.log()+s.run("serve", "--help"), ":"+password, "="+password)
}

// link carries connections to the database, unless it is cut.
type link struct {
	net.Listener
	mu   sync.Mutex
	down bool
	open []net.Conn
}

func newLink(s *site, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	l := &link{Listener: listener}
	s.Cleanup(func() { l.Close(); l.cut(true) })
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			l.join(near, to)
		}
	}()
	return l
}

func (l *link) join(near net.Conn, to string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		if far, err := net.Dial("tcp", to); err == nil {
			l.open = append(l.open, near, far)
			go func() { _, _ = io.Copy(near, far) }()
			go func() { _, _ = io.Copy(far, near) }()
			return
		}
	}
	near.Close()
}

func (l *link) cut(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
	for _, conn := range l.open {
		conn.Close()
	}
}
