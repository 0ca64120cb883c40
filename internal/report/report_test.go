package report_test

import (
	"reflect"
	"testing"

	"github.com/handrail-llm/handrail/internal/report"
)

func TestSavedReportLoadsAsItWas(t *testing.T) {
	dir := t.TempDir()
	if err := sample().Save(dir); err != nil {
		t.Fatal(err)
	}
	loaded, err := report.Load(dir)
	if err != nil || !reflect.DeepEqual(loaded, sample()) {
		t.Fatalf("loaded %+v, %v", loaded, err)
	}
}
