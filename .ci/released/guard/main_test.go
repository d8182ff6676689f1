package main

func Example() {
	main()
	// Output:
	// visit 0: refused (not_permitted): the decision is block (above_ceiling)
	// visit 1: refused (not_permitted): the decision is block (above_ceiling)
	// visit 2: running "restart web-1"
}
