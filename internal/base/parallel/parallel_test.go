package parallel

import (
	"fmt"
	"runtime"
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
