// See planted.c.
package main

import (
	"os"
	"runtime"
	"sort"
	"strconv"
	"syscall"
)

//go:noinline
func p_inner(x int) int { return x*31 + 7 }

//go:noinline
func p_middle(x int) int { return p_inner(x) + p_inner(x>>3) }

//go:noinline
func p_outer(x int) int {
	for i := 0; i < 100000; i++ {
		x += p_middle(x)
	}
	return x
}

//go:noinline
func p_spin(x int) int {
	for i := 0; i < 300000; i++ {
		x = x*31 + x>>7
	}
	return x
}

//go:noinline
func p_deep(depth, x int) int {
	if depth == 1 {
		return p_spin(x)
	}
	return p_deep(depth-1, x)
}

//go:noinline
func p_compare(a, b string) bool { return a < b }

//go:noinline
func p_sort() int {
	var words []string
	for i := 0; i < 2000; i++ {
		words = append(words, strconv.Itoa(i*7919%5003))
	}
	sort.Slice(words, func(i, j int) bool { return p_compare(words[i], words[j]) })
	return len(words[9])
}

//go:noinline
func p_work(seconds int) int {
	x := 1
	for used := (syscall.Rusage{}); int(used.Utime.Sec) < seconds; syscall.Getrusage(syscall.RUSAGE_SELF, &used) {
		x += p_outer(x) + p_deep(20, x) + p_sort()
	}
	return x
}

func main() {
	runtime.LockOSThread()
	seconds, _ := strconv.Atoi(os.Args[1])
	p_work(seconds)
}
