package webhooks

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// WorkTime is how long a job goes on starting deliveries. The last delivery can run SendTimeout longer, and the whole
	// job must fit in the worker's minute.
	WorkTime = 35 * time.Second
	// agenciesPerJob keeps a job's connections, up to five for each agency, within Lambda's 1,024 file descriptors.
	agenciesPerJob = 100
	// queueInterval is how often a running job looks for agencies in the queue. It is the most that busy or hanging
	// receivers can delay another agency's delivery.
	queueInterval = 100 * time.Millisecond
)

// A Job is one invocation of the worker, which delivers webhooks for many agencies at once. Other background work is a
// chore of package worker.
type Job struct {
	Slot Slot `json:"slot"`
	// AgencyIDs are the agencies to begin with. The job takes more from the queue as it runs.
	AgencyIDs []string `json:"agencies,omitempty"`
}

// startJobs has the agencies' changes delivered: by new jobs while there are free slots, and otherwise by the jobs that
// are already running.
func (d Deliverer) startJobs(ctx context.Context, agencyIDs []string) error {
	if d.Invoke == nil {
		return d.deliverHere(ctx, agencyIDs)
	}
	for len(agencyIDs) > 0 {
		count := min(len(agencyIDs), agenciesPerJob)
		started, err := d.startJob(ctx, agencyIDs[:count])
		if err != nil {
			return err
		}
		if !started {
			return d.leaveToRunningJobs(ctx, agencyIDs)
		}
		agencyIDs = agencyIDs[count:]
	}
	return nil
}

// startJob starts a job, unless every slot is taken.
func (d Deliverer) startJob(ctx context.Context, agencyIDs []string) (started bool, err error) {
	slot, err := d.Store.claimSlot(ctx)
	if slot == nil {
		return false, err
	}
	if err := d.Invoke(ctx, Job{Slot: *slot, AgencyIDs: agencyIDs}); err != nil {
		return false, errors.Join(err, d.Store.releaseSlot(ctx, *slot))
	}
	return true, nil
}

func (d Deliverer) leaveToRunningJobs(ctx context.Context, agencyIDs []string) error {
	if err := d.Store.enqueue(ctx, agencyIDs); err != nil {
		return err
	}
	// A job looks at the queue after it has released its slot. So a job that ended too soon to see these agencies has
	// left a free slot.
	_, err := d.startJob(ctx, nil)
	return err
}

func (d Deliverer) deliverHere(ctx context.Context, agencyIDs []string) error {
	stopAt := d.Store.now().Add(WorkTime)
	var deliveries errgroup.Group
	for _, agencyID := range agencyIDs {
		deliveries.Go(func() error { return d.deliverAgency(ctx, agencyID, stopAt) })
	}
	return deliveries.Wait()
}

// RunJob delivers for the job's agencies and for those in the queue, until there is nothing left or WorkTime is up.
func (d Deliverer) RunJob(ctx context.Context, job Job) error {
	r := &runningJob{
		Deliverer: d,
		stopAt:    d.Store.now().Add(WorkTime),
		active:    map[string]int{},
		finished:  make(chan outcome),
	}
	r.start(ctx, job.AgencyIDs)
	r.serveQueue(ctx)
	r.failures = append(r.failures, d.Store.releaseSlot(ctx, job.Slot), d.passOnQueue(ctx))
	for len(r.active) > 0 {
		r.finish(<-r.finished)
	}
	return errors.Join(r.failures...)
}

// passOnQueue starts another job if any agency is still in the queue.
func (d Deliverer) passOnQueue(ctx context.Context) error {
	waiting, err := d.Store.query(ctx, queuePartition, 1)
	if len(waiting) > 0 {
		_, err = d.startJob(ctx, nil)
	}
	return err
}

// A runningJob is the state of one call of RunJob.
type runningJob struct {
	Deliverer
	stopAt time.Time
	// active counts the goroutines that are delivering for each agency.
	active   map[string]int
	finished chan outcome
	failures []error
}

type outcome struct {
	agencyID string
	err      error
}

func (r *runningJob) start(ctx context.Context, agencyIDs []string) {
	for _, agencyID := range agencyIDs {
		r.active[agencyID]++
		go func() { r.finished <- outcome{agencyID, r.deliverAgency(ctx, agencyID, r.stopAt)} }()
	}
}

func (r *runningJob) finish(o outcome) {
	r.failures = append(r.failures, o.err)
	r.active[o.agencyID]--
	if r.active[o.agencyID] == 0 {
		delete(r.active, o.agencyID)
	}
}

// serveQueue takes on queued agencies for as long as the job has work and time.
func (r *runningJob) serveQueue(ctx context.Context) {
	for r.Store.now().Before(r.stopAt) && ctx.Err() == nil {
		if room := agenciesPerJob - len(r.active); room > 0 {
			queued, err := r.Store.dequeue(ctx, room)
			r.failures = append(r.failures, err)
			r.start(ctx, queued)
		}
		if len(r.active) == 0 {
			return
		}
		r.waitUntilIdle(queueInterval)
	}
}

func (r *runningJob) waitUntilIdle(atMost time.Duration) {
	timeout := time.After(atMost)
	for len(r.active) > 0 {
		select {
		case o := <-r.finished:
			r.finish(o)
		case <-timeout:
			return
		}
	}
}
