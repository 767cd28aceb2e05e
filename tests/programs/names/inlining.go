// A method with two levels of inlining.
package main

type wheel struct{ turns []int }

func inner(w *wheel, value int) {
	w.turns[value] = value // in inner
}

func middle(w *wheel, value int) {
	inner(w, value+1) // calls inner
}

//go:noinline
func (w *wheel) outer(value int) {
	middle(w, value) // calls middle
}

func main() {
	(&wheel{make([]int, 3)}).outer(1)
}
