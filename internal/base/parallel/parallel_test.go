package parallel

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestAPanicInAnyGoroutineReachesTheCaller(t *testing.T) {
	const workers = 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "piece 0\n") || !strings.Contains(got, "parallel_test.go") {
			t.Errorf("want the first piece's panic and its stack, got %s", got)
		}
	}()
	var everyWorker sync.WaitGroup
	everyWorker.Add(workers)
	_ = Each(workers, func(i int) error {
		everyWorker.Done()
		everyWorker.Wait()
		panic(fmt.Sprint("piece ", i))
	})
}

func TestFilterKeepsTheOrder(t *testing.T) {
	var items, want []int
	for i := range 1000 {
		items = append(items, i)
		if i%3 == 0 {
			want = append(want, i)
		}
	}
	if got := Filter(items, func(i int) bool { return i%3 == 0 }); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
