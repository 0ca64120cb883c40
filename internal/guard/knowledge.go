package guard

import (
	"context"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Knowledge is documents that the guarded model answers from. They are searched once the input
// rails have passed a request, and what is found takes the retrieval rails.
type Knowledge interface {
	// Find returns the passages for a request's last question, and the wording that it searched
	// by. That is empty if the request asks nothing.
	Find(ctx context.Context, req *llm.Request, question string) (query string, found []trace.Source, err error)
	// Brief returns a copy of the request that holds the passages, and the sources to show the caller.
	Brief(req *llm.Request, passages []trace.Source) (*llm.Request, []trace.Source)
}

// inform adds to a guarded request the passages that the retrieval rails let through. answer is
// set if one is only being checked. No model is then asked to rewrite a follow-up question: the
// answer, which names its subject, joins the search.
func (r *run) inform(p *prompt, answer string) error {
	if r.Knowledge == nil || r.received.Route != "" || r.helper || p.question == nil {
		return nil
	}
	req, question := p.request, p.question.text()
	if answer != "" {
		if len(turnEnds(req.Messages)) > 1 {
			question += "\n" + answer
		}
		req = &llm.Request{Messages: []llm.Message{llm.Say(llm.User, question)}}
	}
	query, found, err := r.Knowledge.Find(r.ctx, req, question)
	if err != nil || query == "" {
		return err
	}
	kept, err := r.sift(p, query, found)
	if err == nil {
		p.request, r.trace.Sources = r.Knowledge.Brief(p.request, kept)
	}
	return err
}

// informInShadow returns the request with all the passages that were found, and records what the
// rails would have made of them. p is nil if the rails would have stopped the request already.
func (r *run) informInShadow(req *llm.Request, p *prompt) (*llm.Request, error) {
	if r.Knowledge == nil || req.Route != "" || r.helper {
		return req, nil
	}
	question := ""
	for _, m := range req.Messages {
		if m.Role == llm.User && m.Has(llm.Text) {
			question = m.Text()
		}
	}
	query, found, err := r.Knowledge.Find(r.ctx, req, question)
	if err != nil || query == "" {
		return req, err
	}
	if p != nil {
		_, verdict := r.sift(p, query, found)
		r.wouldEnd(verdict)
	}
	req, r.trace.Sources = r.Knowledge.Brief(req, found)
	return req, nil
}

// sift returns the passages that are not dropped, as the rails leave them, and makes them evidence.
// The rails are shown the query as the question, since a follow-up may name no subject.
func (r *run) sift(p *prompt, query string, found []trace.Source) (kept []trace.Source, err error) {
	var groups []group
	for i := range r.plan.phases {
		groups = append(groups, r.plan.phases[i].sites[siteRetrieved]...)
	}
	asked := *p
	asked.question = &passage{pieces: []piece{{text: &query}}}
	for _, source := range found {
		read := &passage{site: siteRetrieved, pieces: []piece{{text: &source.Text}}}
		read.subject = subject{stage: check.StageRetrieval, kind: config.KindDocument, part: llm.Part{Kind: llm.Document}, context: searched{settled{&asked}, query}}
		if err := r.guardPassage(groups, read); err != nil {
			return nil, err
		}
		if p.remember(read); !read.dropped {
			kept = append(kept, source)
		}
	}
	return kept, nil
}

// searched is a [turnSource] whose question is a query, which a model may word anew each time.
type searched struct {
	settled
	query string
}

func (s searched) digest() digest {
	conversation := s.settled.digest()
	return digestOf(string(conversation[:]) + s.query)
}
