package main

import (
	"fmt"
	"path/filepath"
	"time"
)

const connections = 32

func throughput(b *bench) error {
	upstream, err := b.startRole("the mock", "mock")
	if err != nil {
		return err
	}
	proxy, err := b.startRole("the proxy", "proxy", upstream.address)
	if err != nil {
		return err
	}
	gateway, err := b.startGateway("the gateway", upstream.address, allThree, unrecorded...)
	if err != nil {
		return err
	}
	chat := &contender{label: "Handrail, chat", path: chatPath, server: gateway}
	others := []*contender{
		{label: "Handrail, messages", path: "/v1/messages", server: gateway},
		{label: "Handrail, responses", path: "/v1/responses", server: gateway},
	}
	if err := compare(connections, &contender{label: "httputil.ReverseProxy", path: chatPath, server: proxy}, chat, others[0], others[1]); err != nil {
		return err
	}
	for _, c := range others {
		fmt.Printf("%s has %.0f%% of chat's throughput\n", c.label, 100*c.rate()/chat.rate())
	}
	return nil
}

// quietNemo runs NeMo's own server app without the verbose logging that its command turns on.
const quietNemo = `
import logging, sys, uvicorn
from nemoguardrails.server import api
logging.disable(logging.INFO)
api.app.rails_config_path = sys.argv[1]
api.set_default_config_id(sys.argv[3])
uvicorn.run(api.app, host="127.0.0.1", port=int(sys.argv[2]), log_level="error", access_log=False)
`

// startNemo serves the config of the given id in a folder of configs.
func (b *bench) startNemo(upstream, configs, id string) (*server, error) {
	env := []string{"MAIN_MODEL_BASE_URL=http://" + upstream + "/v1", "OPENAI_API_KEY=none", "NEMO_GUARDRAILS_NO_USAGE_STATS=1", "DO_NOT_TRACK=1"}
	return b.start("NeMo Guardrails", env, *nemo, "-c", quietNemo, configs, "{port}", id)
}

func besideNemo(b *bench) error {
	if *nemo == "" {
		fmt.Println("skipped: give -nemo a Python that has nemoguardrails[server]")
		return nil
	}
	upstream, err := b.startRole("the mock", "mock")
	if err != nil {
		return err
	}
	configs := filepath.Join(b.dir, "nemo")
	if err := writeFile(filepath.Join(configs, "bare", "config.yml"), "models: [{type: main, engine: openai, model: mock}]\n"); err != nil {
		return err
	}
	peer, err := b.startNemo(upstream.address, configs, "bare")
	if err != nil {
		return err
	}
	bare, err := b.startGateway("the unrecorded gateway", upstream.address, allThree, unrecorded...)
	if err != nil {
		return err
	}
	recorded, err := b.startGateway("the gateway", upstream.address, allThree)
	if err != nil {
		return err
	}
	all := []*contender{
		{label: "NeMo Guardrails, no rails, no log", path: chatPath, server: peer},
		{label: "Handrail, six rails, unrecorded", path: chatPath, server: bare},
		{label: "Handrail, six rails, recorded", path: chatPath, server: recorded},
	}
	if err := compare(8, all...); err != nil {
		return err
	}
	for _, ours := range all[1:] {
		fmt.Printf("%s takes 1/%.0f of the CPU\n", ours.label, float64(quantile(all[0].cpuEach, 0.5))/float64(quantile(ours.cpuEach, 0.5)))
	}
	return nil
}

func growth(b *bench) error {
	upstream, err := b.startRole("the mock", "mock")
	if err != nil {
		return err
	}
	gateway, err := b.startGateway("the gateway", upstream.address, allThree)
	if err != nil {
		return err
	}
	conn, err := dial(gateway.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	for size := 1000; size <= 10_000_000; size *= 10 {
		fmt.Printf("%6d KB each way", size/1000)
		for _, stream := range []bool{false, true} {
			var times []time.Duration
			for range max(3, 300_000/size) {
				body := appendRequest(nil, chatPath, size, stream)
				began := time.Now()
				if err := conn.exchange(chatPath, body); err != nil {
					return err
				}
				times = append(times, time.Since(began))
			}
			fmt.Printf("   streamed=%-5t %6.0f µs a KB", stream, float64(quantile(times, 0.5).Microseconds())/float64(size/1000))
		}
		fmt.Println()
	}
	return nil
}
