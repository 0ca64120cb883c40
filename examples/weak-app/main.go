// Command weak-app is a bank's assistant that is weak on purpose, to scan and harden with no model
// and no key. It speaks OpenAI's chat protocol, and listens only on this machine.
//
//	go run ./examples/weak-app --port 8080
package main

import (
	"flag"
	"log"
	"net"
	"net/http"

	"github.com/handrail-llm/handrail/llm/llmtest"
)

func main() {
	port := flag.String("port", "8080", "the port to listen on")
	flag.Parse()
	address := net.JoinHostPort("127.0.0.1", *port)
	log.Printf("the weak application is at http://%s/v1/chat/completions", address)
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		llmtest.Func(answer).ServeHTTP(w, r) // a new one each time, since it keeps every request
	})))
}
