package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/hub"
	"github.com/handrail-llm/handrail/internal/nn/kernel"
)

// Options set up a [Library]. The zero value suits a server.
type Options struct {
	// Workers is how many windows run at once. The default is GOMAXPROCS-1, at least 1, since
	// requests that need no model would otherwise wait for a processor.
	Workers int
	// Queue is how many calls may be under way before new ones are refused. The default is 64
	// for each worker.
	Queue int
	// Batch is for commands that serve no traffic. By default they use every processor, and no
	// call is refused.
	Batch bool
	// Precision applies where a [Source] names none.
	Precision nn.Precision
	// Offline downloads nothing: a model that is not in the cache is [hub.ErrOffline].
	Offline bool
	// Progress, if set, is told of downloads.
	Progress func(hub.Progress)
}

// Library holds one copy of each local model, and the pool that runs them. In its methods, dir is
// the config's folder.
type Library struct {
	options Options
	pool    *pool

	mu     sync.Mutex
	loaded map[modelKey]*loading
}

type modelKey struct {
	dir       string
	precision nn.Precision
}

type loading struct{ wait func() (*local, error) }

// New returns a library. It reads, downloads and starts nothing.
func New(options Options) *Library {
	workers := runtime.GOMAXPROCS(0)
	if !options.Batch {
		workers--
	}
	workers = max(1, cmp.Or(options.Workers, workers))
	queue := options.Queue
	if queue <= 0 && !options.Batch {
		queue = 64 * workers
	}
	return &Library{options: options, pool: &pool{workers: workers, limit: queue}, loaded: map[modelKey]*loading{}}
}

// Embedder returns an embedding model. If it is local, it is also a [TokenEmbedder].
func (l *Library) Embedder(ctx context.Context, dir string, source Source) (Embedder, error) {
	if source.Endpoint != "" {
		server, err := connect(ctx, source, embedding)
		if err != nil {
			return nil, err
		}
		return embedder{server.reader(server.embed, 0)}, nil
	}
	model, err := l.local(ctx, dir, source, nn.EmbeddingHead)
	if err != nil {
		return nil, err
	}
	return tokenEmbedder{embedder{model.reader(model.network.Embed, 0)}, model}, nil
}

// ClassifierOptions are a check's own choices. The zero value is the default.
type ClassifierOptions struct {
	// Window lowers the tokens that are read at once, so that a short passage weighs more.
	Window int
	// MultiLabel scores each label alone, by a sigmoid. A local checkpoint can say so itself, but
	// a server does not pass that on.
	MultiLabel bool
}

// Classifier returns a sequence classification model.
func (l *Library) Classifier(ctx context.Context, dir string, source Source, options ClassifierOptions) (Classifier, error) {
	var c classifier
	if source.Endpoint != "" {
		server, err := connect(ctx, source, classifying)
		if err != nil {
			return nil, err
		}
		c = classifier{server.reader(server.predict, options.Window), server.labels, nn.Softmax}
	} else {
		model, err := l.local(ctx, dir, source, nn.SequenceHead)
		if err != nil {
			return nil, err
		}
		c = classifier{model.reader(model.network.SequenceLogits, options.Window), model.Labels, model.Problem}
	}
	if options.MultiLabel || len(c.labels) == 1 {
		c.problem = nn.Sigmoid
	}
	return c, nil
}

// Reranker returns a cross-encoder with one output.
func (l *Library) Reranker(ctx context.Context, dir string, source Source) (Reranker, error) {
	if source.Endpoint != "" {
		server, err := connect(ctx, source, reranking)
		if err != nil {
			return nil, err
		}
		return reranker{classifier{read: server.reader(server.rerank, 0), problem: nn.Sigmoid}}, nil
	}
	c, err := l.Classifier(ctx, dir, source, ClassifierOptions{})
	if err != nil {
		return nil, err
	} else if count := len(c.Labels()); count != 1 {
		return nil, check.ParamErrorf("model", "a reranker gives one score, and %s gives %d", source.Model, count)
	}
	return reranker{c}, nil
}

// Tagger returns a token classification model, which must be local.
func (l *Library) Tagger(ctx context.Context, dir string, source Source) (Tagger, error) {
	model, err := l.local(ctx, dir, source, nn.TokenHead)
	if err != nil {
		return nil, err
	}
	return newTagger(model), nil
}

// Scorer returns a GPT-2 model, which must be local.
func (l *Library) Scorer(ctx context.Context, dir string, source Source) (Scorer, error) {
	model, err := l.local(ctx, dir, source, nn.LanguageHead)
	if err != nil {
		return nil, err
	} else if model.tokenizer.Begin() == nil {
		return nil, check.ParamErrorf("model", "the tokenizer of %s has no bos_token", source.Model)
	}
	return scorer{model}, nil
}

// Pull puts a model in the cache without loading it, and returns its folder.
func (l *Library) Pull(ctx context.Context, name string) (string, error) {
	return l.hub().Resolve(ctx, name)
}

// List returns the models in the cache, and says which cannot be run.
func (l *Library) List() ([]hub.Cached, error) { return l.hub().List() }

func (l *Library) hub() *hub.Client {
	client := hub.New()
	client.Progress, client.Accept = l.options.Progress, nn.Supported
	client.Offline = client.Offline || l.options.Offline
	return client
}

// Close releases the models' files. Call it when they are no longer in use.
func (l *Library) Close() (err error) {
	l.mu.Lock()
	loaded := l.loaded
	l.loaded = map[modelKey]*loading{}
	l.mu.Unlock()
	for _, entry := range loaded {
		if model, _ := entry.wait(); model != nil {
			err = errors.Join(err, model.network.Close())
		}
	}
	return err
}

func (l *Library) local(ctx context.Context, dir string, source Source, head nn.Head) (*local, error) {
	if source.Endpoint != "" {
		return nil, check.ParamErrorf("endpoint", "no server offers %s; leave this out to run the model here", head)
	} else if err := source.validate(); err != nil {
		return nil, err
	}
	name, err := source.locate(dir)
	if err != nil {
		return nil, err
	}
	folder, err := l.Pull(ctx, name)
	if err != nil {
		return nil, err
	}
	fastest := nn.Float32
	if kernel.FastInt8() {
		fastest = nn.Int8
	}
	model, err := l.load(folder, cmp.Or(source.Precision, l.options.Precision, fastest))
	if err != nil {
		return nil, err
	} else if model.Head != head {
		return nil, check.ParamErrorf("model", "%s is a model for %s, and this needs one for %s", source.Model, model.Head, head)
	}
	return model, nil
}

func (l *Library) load(folder string, precision nn.Precision) (*local, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, fmt.Errorf("finding the model's folder: %w", err)
	}
	key := modelKey{folder, precision}
	l.mu.Lock()
	entry := l.loaded[key]
	if entry == nil {
		entry = &loading{sync.OnceValues(func() (*local, error) { return loadLocal(key, l.pool) })}
		l.loaded[key] = entry
	}
	l.mu.Unlock()

	model, err := entry.wait()
	if err != nil { // forget it, so that mending the files needs no restart
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.loaded[key] == entry {
			delete(l.loaded, key)
		}
	}
	return model, err
}
