package child

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestALaneWritesInOrderAndHoldsUpNobodyWhoAdds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lane Lane
		const writes = 1100
		begun, finish := make(chan int, writes), make(chan struct{})
		defer close(finish)
		for i := range writes {
			lane.Add(i%3*1000, func() {
				begun <- i
				<-finish
			})
		}
		for i := range writes {
			synctest.Wait()
			require.Len(t, begun, 1)
			require.Equal(t, i, <-begun)
			finish <- struct{}{}
		}
	})
}

func TestALaneIsBehindWhileMoreThan64MiBWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lane Lane
		finish := make(chan struct{})
		defer close(finish)
		wait := func() { <-finish }
		lane.Add(1, wait)
		lane.Add(64<<20-1, wait)
		require.False(t, lane.Behind())
		lane.Add(1, wait)
		synctest.Wait()
		require.True(t, lane.Behind())
		finish <- struct{}{}
		synctest.Wait()
		require.False(t, lane.Behind())
	})
}
