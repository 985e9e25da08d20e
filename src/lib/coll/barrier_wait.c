/*
 * Runs a barrier's schedule on counters in remote memory.
 *
 * A counter holds an epoch and a status. In its n-th wait a member raises the counters that it
 * writes to epoch n, and waits for its own to get there. A member that fails raises each to the
 * first epoch that it will not signal, with the error as the status. So the error (`poison`)
 * spreads to the members that wait for it, and not to one that is merely slow to leave an earlier
 * epoch.
 */
#include "lib/coll/barrier.h"

#include "lib/core/status.h"
#include "util/clock.h"

/* Several round trips on a fabric. */
#define LONGEST_SPIN_US 50
/* How often a waiter whose spins have shrunk tries the longest again. */
#define SPIN_RETRY_EPOCHS 64
/* A native write wakes nobody, so a waiter polls. It sleeps for 1/NAP_SHARE of its wait so far. */
#define NAP_SHARE 8
#define LONGEST_NAP_US 5000
/* How often a waiter looks for failures beyond the counter that it is waiting for. */
#define FAILURE_CHECK_US 10000

#define STATUS_BITS 8
#define STATUS_MASK ((1U << STATUS_BITS) - 1)

static dconn_status send_signal(const struct dconn_barrier *barrier, uint32_t step, uint64_t epoch,
				dconn_status reported)
{
	dconn_status status;

	pthread_mutex_lock(&barrier->memory->lock);
	status = counter_raise(barrier->memory, &barrier->targets[step],
			       epoch << STATUS_BITS | reported);
	pthread_mutex_unlock(&barrier->memory->lock);
	return status;
}

/* Whether the member that a step awaits has signalled this epoch. *reported is its status. */
static bool has_signalled(const struct dconn_barrier *barrier, uint32_t step,
			  dconn_status *reported)
{
	const uint64_t value = counter_read(&barrier->counters[barrier->steps[step].counter]);
	const uint64_t epoch = value >> STATUS_BITS;

	*reported = epoch == barrier->epoch ? status_from_wire(value & STATUS_MASK) : DCONN_OK;
	return epoch >= barrier->epoch;
}

/* Looks for a step, from `first` on, that is bound to fail. */
static dconn_status find_failure(const struct dconn_barrier *barrier, uint32_t first)
{
	dconn_status reported = DCONN_OK;

	for (uint32_t i = first; i < barrier->step_count && reported == DCONN_OK; i++) {
		const struct barrier_step *step = &barrier->steps[i];
		bool failed;

		if (step->action != STEP_AWAIT)
			continue;
		/* In this order, because a member may signal and then end. */
		failed = peer_has_failed(barrier->memory->dc, barrier->members[step->member]);
		if (!has_signalled(barrier, i, &reported) && failed)
			reported = DCONN_EUNREACH;
	}
	return reported;
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Spins for less time after each miss, since the progress thread may need this very core. */
static bool spin(struct dconn_barrier *barrier, uint32_t step, uint64_t start_us,
		 dconn_status *reported)
{
	const uint64_t budget_us =
		barrier->epoch % SPIN_RETRY_EPOCHS == 1 ? LONGEST_SPIN_US : barrier->spin_us;

	do {
		if (has_signalled(barrier, step, reported)) {
			barrier->spin_us = least(2 * budget_us, LONGEST_SPIN_US);
			return true;
		}
	} while (clock_us() - start_us < budget_us);
	barrier->spin_us = barrier->spin_us / 2 + 1;
	return false;
}

static dconn_status sleep_until_signalled(const struct dconn_barrier *barrier, uint32_t step,
					  uint64_t start_us, uint64_t deadline_us)
{
	struct counters *counters = barrier->memory->counters;
	uint64_t check_us = least(start_us + FAILURE_CHECK_US, deadline_us);

	for (;;) {
		const uint64_t now_us = clock_us(), wakeups = counters_wakeups(counters);
		const uint64_t nap_us = least((now_us - start_us) / NAP_SHARE + 1, LONGEST_NAP_US);
		dconn_status reported;

		if (has_signalled(barrier, step, &reported))
			return reported;
		if (now_us >= check_us) {
			reported = find_failure(barrier, step);
			if (reported != DCONN_OK || now_us >= deadline_us)
				return reported != DCONN_OK ? reported : DCONN_ETIMEDOUT;
			check_us = least(now_us + FAILURE_CHECK_US, deadline_us);
		}
		counters_sleep(counters, wakeups,
			       counters_are_exposed(counters) ? now_us + nap_us : check_us);
	}
}

static dconn_status await(struct dconn_barrier *barrier, uint32_t step, uint64_t deadline_us)
{
	dconn_status reported;
	uint64_t start_us;

	if (has_signalled(barrier, step, &reported)) /* leaves the spin time as it is */
		return reported;
	start_us = clock_us();
	if (spin(barrier, step, start_us, &reported))
		return reported;
	return sleep_until_signalled(barrier, step, start_us, deadline_us);
}

/* The steps before `reached` have signalled this epoch already. */
static void spread_poison(const struct dconn_barrier *barrier, uint32_t reached)
{
	for (uint32_t i = 0; i < barrier->step_count; i++)
		if (barrier->steps[i].action == STEP_SIGNAL)
			send_signal(barrier, i, barrier->epoch + (i < reached), barrier->poison);
}

dconn_status dconn_barrier_wait_unchecked(struct dconn_barrier *barrier, unsigned timeout_ms)
{
	const uint64_t deadline_us =
		timeout_ms ? clock_us() + timeout_ms * UINT64_C(1000) : UINT64_MAX;

	barrier->epoch++;
	for (uint32_t i = 0; i < barrier->step_count && barrier->poison == DCONN_OK; i++) {
		if (barrier->steps[i].action == STEP_SIGNAL)
			barrier->poison = send_signal(barrier, i, barrier->epoch, DCONN_OK);
		else
			barrier->poison = await(barrier, i, deadline_us);
		if (barrier->poison != DCONN_OK)
			spread_poison(barrier, i);
	}
	return barrier->poison;
}

dconn_status dconn_barrier_wait(struct dconn_barrier *barrier, unsigned timeout_ms)
{
	const struct dconn *dc;
	dconn_status status;

	if (!barrier)
		return DCONN_EINVAL;
	if (barrier->count < 2)
		return DCONN_OK;
	dc = barrier->memory->dc;
	if (!barrier->linked || dc->closing || instance_is_progress_thread(dc))
		return DCONN_EINVAL;
	if (atomic_exchange(&barrier->waiting, true))
		return DCONN_EBUSY;
	status = dconn_barrier_wait_unchecked(barrier, timeout_ms);
	atomic_store(&barrier->waiting, false);
	return status;
}
