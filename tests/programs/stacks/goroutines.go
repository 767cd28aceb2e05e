// A frameless leaf under a goroutine and under main. The argument is how often each calls it.
package main

import (
	"os"
	"strconv"
	"time"
)

var result uint64
var rounds = 100

//go:noinline
func leaf(state uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		state = state*2654435761 + 1
	}
	return state
}

//go:noinline
func middle() {
	for i := 0; i < rounds; i++ {
		result = leaf(result)
	}
}

func worker(done chan time.Time) {
	middle()
	done <- time.Now()
}

func main() {
	if len(os.Args) > 1 {
		rounds, _ = strconv.Atoi(os.Args[1])
	}
	done := make(chan time.Time)
	go worker(done)
	<-done
	middle()
}
