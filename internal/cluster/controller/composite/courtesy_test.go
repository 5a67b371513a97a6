package composite

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestABacklogWritesSlowlyWhileAnotherNamespaceIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCourtesy(2)
		c.count("flood", 10)
		underWay := func(namespace string) int32 {
			var count atomic.Int32
			finish := make(chan struct{})
			for range 5 {
				go func() {
					defer c.write(t.Context(), namespace)()
					count.Add(1)
					<-finish
				}()
			}
			synctest.Wait()
			defer synctest.Wait()
			defer close(finish)
			return count.Load()
		}
		if got := underWay("flood"); got != 5 {
			t.Errorf("alone, the flood has %d writes under way", got)
		}
		c.count("quiet", 1)
		if quiet, flood := underWay("quiet"), underWay("flood"); quiet != 5 || flood != courteousWrites {
			t.Errorf("the quiet namespace has %d writes under way, and the flood %d", quiet, flood)
		}
		time.Sleep(courtesyTime)
		if got := underWay("flood"); got != 5 {
			t.Errorf("afterwards the flood has %d writes under way", got)
		}
	})
}
