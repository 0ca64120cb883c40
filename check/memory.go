package check

import "sync"

// Memory holds what checks keep from one stage of a request to the next. No other request sees
// it. The zero value is empty and ready to use.
type Memory struct {
	mu   sync.Mutex
	kept map[any]any
	done []func()
}

// Keep returns the value that the turn's request holds under key, and calls open to make it if
// there is none. The function that open returns may be nil, and runs when the request ends. As
// with a context, give key a type of your own. Open must be quick, and must not call Keep.
func Keep[T any](turn *Turn, key any, open func() (value T, done func())) T {
	m := turn.Memory
	if m == nil { // a turn made by hand, as in a test
		m = new(Memory)
		turn.Memory = m
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, known := m.kept[key]; known {
		return value.(T)
	}
	value, done := open()
	if m.kept == nil {
		m.kept = map[any]any{}
	}
	if m.kept[key] = value; done != nil {
		m.done = append(m.done, done)
	}
	return value
}

// Release lets go of all that is kept. The guard calls it when the request ends.
func (m *Memory) Release() {
	m.mu.Lock()
	done := m.done
	m.kept, m.done = nil, nil
	m.mu.Unlock()
	for _, f := range done {
		f()
	}
}
