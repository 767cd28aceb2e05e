// A frameless leaf under a goroutine and under main.
package main

import "time"

var result uint64

//go:noinline
func leaf(state uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		state = state*2654435761 + 1
	}
	return state
}

//go:noinline
func middle() {
	for i := 0; i < 100; i++ {
		result = leaf(result)
	}
}

func worker(done chan time.Time) {
	middle()
	done <- time.Now()
}

func main() {
	done := make(chan time.Time)
	go worker(done)
	<-done
	middle()
}
