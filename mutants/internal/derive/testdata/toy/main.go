// Command toy has a place for each operator, and prints what each gives.
package main

import (
	"fmt"
	"strconv"
)

type span struct{ low, high int }

func (s span) holds(n int) bool { return s.low <= n && n != 4 }

func count(s span) (total int) {
	for n := range 6 {
		if s.holds(n) {
			total++
		}
	}
	return total
}

func parse(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("reading %q: %w", text, err)
	}
	return n, nil
}

func weigh(n int) (weight int) {
	weight += n * 1
	return weight
}

func main() {
	n, _ := parse("7")
	fmt.Println(count(span{2, 5}), weigh(n))
}
