// Command empty does nothing. No Go program starts faster, so it is the limit for a token.
package main

func main() {}
