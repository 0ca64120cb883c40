package guard

import (
	"reflect"
	"strconv"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

func TestTheCacheReturnsEveryFieldOfAResult(t *testing.T) {
	results := []check.Result{
		{}, {Hit: true}, {Score: 0.25}, {Label: "l"}, {Reason: "r"}, {Spans: []check.Span{{End: 1}}}, {Rewrite: new("")},
		{Messages: []llm.Message{}}, {Action: check.Flag}, {Say: "s"}, {Audit: []map[string]any{{}}},
	}
	if fields := reflect.TypeFor[check.Result]().NumField(); len(results) != fields+1 {
		t.Fatalf("a result has %d fields: add the new one here and to verdictCache.add", fields)
	}
	var cache verdictCache
	for _, want := range results {
		key := verdictKey{rail: &Rail{}}
		if _, known := cache.get(key); known {
			t.Fatal("one rail was given another's verdict")
		}
		cache.set(key, want)
		if got, known := cache.get(key); !known || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestTheCacheKeepsWhatIsAskedForAndForgetsTheRest(t *testing.T) {
	var cache verdictCache
	rail, large := &Rail{}, string(make([]byte, generationBytes/4))
	key := func(n int) verdictKey { return verdictKey{rail, digestOf(strconv.Itoa(n))} }
	cache.set(key(0), check.Result{Hit: true})
	for n := 1; n < 20; n++ {
		cache.set(key(n), check.Result{Rewrite: &large})
		if result, _ := cache.get(key(0)); !result.Hit {
			t.Fatalf("a verdict in use was lost after %d others", n)
		}
	}
	if _, known := cache.get(key(1)); known {
		t.Error("the cache has outgrown its bound")
	}
}
