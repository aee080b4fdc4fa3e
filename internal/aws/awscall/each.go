package awscall

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// concurrentCalls is how many calls Each has under way to one endpoint. It is enough to hide the round trips.
const concurrentCalls = 16

// Destination says where a call goes, in words that can follow "gave up on".
type Destination struct {
	// Endpoint is a service in one region, such as "EKS in eu-west-1".
	Endpoint string
	// Account is whose call it is there, such as "account 111122223333".
	Account string
}

// Each makes a call for every item, several at a time, and returns their errors in the order of items. It reports its
// progress concurrently.
//
// The calls share a pace, and a throttled one is made again for as long as others get through. An endpoint or an
// account that has stopped answering is given up, and its calls fail with one error. The other calls go on.
func Each[T any](ctx context.Context, items []T, to func(T) Destination, call func(context.Context, T) error, progress func(done, total int)) []error {
	ctx = WithPace(ctx)
	failures := make([]error, len(items))
	var done atomic.Int64
	var endpoints sync.WaitGroup
	for _, queue := range queues(items, to) {
		endpoints.Go(func() {
			watch := newWatch(ctx, queue)
			defer watch.stop()
			inRounds(queue, func(j job) error {
				err := watch.do(j.Account, func(ctx context.Context) error { return call(ctx, items[j.index]) })
				if failures[j.index] = err; !throttled(err) {
					progress(int(done.Add(1)), len(items))
				}
				return err
			})
			for _, j := range queue {
				failures[j.index] = watch.explain(j.Account, failures[j.index])
			}
		})
	}
	endpoints.Wait()
	return failures
}

// job is the call for one item.
type job struct {
	Destination
	index int
	// earlier counts the jobs before it that have its destination.
	earlier int
}

// queues returns the jobs for each endpoint. The accounts take turns, so that a silent one cannot hold up the rest.
func queues[T any](items []T, to func(T) Destination) map[string][]job {
	queues, counts := map[string][]job{}, map[Destination]int{}
	for i, item := range items {
		at := to(item)
		queues[at.Endpoint] = append(queues[at.Endpoint], job{at, i, counts[at]})
		counts[at]++
	}
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b job) int { return cmp.Compare(a.earlier, b.earlier) })
	}
	return queues
}

// inRounds does the jobs, and then those that were throttled, until a round gets no answer.
func inRounds(queue []job, do func(job) error) {
	for gotAnswer := true; gotAnswer && len(queue) > 0; {
		failures := make([]error, len(queue))
		var taken atomic.Int64
		var workers sync.WaitGroup
		for range min(concurrentCalls, len(queue)) {
			workers.Go(func() {
				for i := int(taken.Add(1)) - 1; i < len(queue); i = int(taken.Add(1)) - 1 {
					failures[i] = do(queue[i])
				}
			})
		}
		workers.Wait()
		var again []job
		for i, err := range failures {
			if throttled(err) {
				again = append(again, queue[i])
			}
		}
		queue, gotAnswer = again, slices.ContainsFunc(failures, isAnswer)
	}
}
