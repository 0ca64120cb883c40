package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// connection is a client that costs little, so that the processors go to the servers.
type connection struct {
	net.Conn
	reader  *bufio.Reader
	request []byte
	reply   bytes.Buffer
}

func dial(address string) (*connection, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, reader: bufio.NewReader(conn)}, nil
}

// post sends a request, and returns once the answer's header has come.
func (c *connection) post(path string, body []byte) (*http.Response, error) {
	c.request = fmt.Appendf(c.request[:0], "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.reader, nil)
}

// exchange fails unless the whole answer is a success that no rail blocked.
func (c *connection) exchange(path string, body []byte) error {
	answer, err := c.post(path, body)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	c.reply.Reset()
	if _, err := c.reply.ReadFrom(answer.Body); err != nil {
		return err
	}
	if reply := c.reply.Bytes(); answer.StatusCode != http.StatusOK || bytes.Contains(reply, []byte(`"blocked"`)) || bytes.Contains(reply, []byte(`"error":{`)) {
		return fmt.Errorf("status %d: %.300s", answer.StatusCode, reply[max(0, len(reply)-300):])
	}
	return nil
}

// contender is a server, and the route on which it is measured.
type contender struct {
	label, path string
	*server
	perSecond []float64
	cpuEach   []time.Duration
}

func (c *contender) rate() float64 { return quantile(c.perSecond, 0.5) }

// takeTurn keeps the connections busy with fresh 1 KB requests, and returns how many it sent.
func (c *contender) takeTurn(connections int, length time.Duration) (int64, error) {
	var (
		done    atomic.Int64
		workers sync.WaitGroup
		faults  = make([]error, connections)
	)
	began, cpu := time.Now(), c.cpu()
	for i := range connections {
		workers.Go(func() {
			conn, err := dial(c.address)
			if faults[i] = err; err != nil {
				return
			}
			defer conn.Close()
			for body := []byte(nil); faults[i] == nil && time.Since(began) < length; done.Add(1) {
				body = appendRequest(body[:0], c.path, 1000, false)
				faults[i] = conn.exchange(c.path, body)
			}
		})
	}
	workers.Wait()
	c.perSecond = append(c.perSecond, float64(done.Load())/time.Since(began).Seconds())
	c.cpuEach = append(c.cpuEach, (c.cpu()-cpu)/time.Duration(max(done.Load(), 1)))
	return done.Load(), errors.Join(faults...)
}

// compare warms each contender up, lets them take turns, and prints them beside the first.
func compare(connections int, contenders ...*contender) error {
	for round := range *rounds + 1 {
		for _, c := range contenders {
			if _, err := c.takeTurn(connections, *seconds); err != nil {
				return fmt.Errorf("%s: %w", c.label, err)
			}
			if round == 0 {
				c.perSecond, c.cpuEach = nil, nil
			}
		}
	}
	for _, c := range contenders {
		fmt.Printf("%-34s %7.0f requests/s  %7.1f%% of the first  %8.0f µs of CPU each\n",
			c.label, c.rate(), 100*c.rate()/contenders[0].rate(), float64(quantile(c.cpuEach, 0.5).Microseconds()))
	}
	return nil
}
