// Command empty is the yardstick for fleet-hook: the least that a Go program costs.
package main

func main() {}
