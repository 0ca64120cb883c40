package scrub

import "testing"

func TestWhatIsRefilledIsFoundAgain(t *testing.T) {
	labels := []string{"AWS_ACCESS_KEY_ID"}
	for label := range madeUp {
		labels = append(labels, label)
	}
	for _, label := range labels {
		cleaned := "It is [" + label + "], I think."
		if refilled, whole := Refill(cleaned); !whole || refilled == cleaned || (Rules{}).Text(refilled) != cleaned {
			t.Errorf("%s was refilled as %q, and cleaned to %q", label, refilled, Rules{}.Text(refilled))
		}
	}
	if _, whole := Refill("Ask [EMPLOYEE_ID]."); whole {
		t.Error("an unknown label was taken for refilled")
	}
}
