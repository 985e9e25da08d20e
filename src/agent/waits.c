#include "agent/waits.h"

#include <pthread.h>

#include "agent/agent.h"
#include "agent/uplink.h"
#include "util/clock.h"

#define SWEEP_MS 250
#define REPORT_AFTER_US 250000

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, wait) unreported; /* oldest first */
	uint32_t next_id;
	bool sweeping;
} waits = { PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(waits.unreported), 0, false };

static void report(struct wait *wait)
{
	struct writer body = { 0 };

	TAILQ_REMOVE(&waits.unreported, wait, by_age);
	wait->reported = true;
	wait_name_write(&wait->name, &body);
	rank_set_write(wait->ranks, &body);
	uplink_send(SIDEBAND_WAIT, &body);
}

static void sweep(void *unused)
{
	struct wait *wait;
	bool any = false;

	pthread_mutex_lock(&waits.lock);
	while ((wait = TAILQ_FIRST(&waits.unreported)) &&
	       clock_us() - wait->since_us >= REPORT_AFTER_US) {
		report(wait);
		any = true;
	}
	waits.sweeping = wait != NULL;
	if (waits.sweeping)
		agent_post(sweep, NULL, SWEEP_MS);
	pthread_mutex_unlock(&waits.lock);
	if (any)
		uplink_on_waiting();
}

void wait_begin(struct wait *wait)
{
	pthread_mutex_lock(&waits.lock);
	wait->name.id = waits.next_id++;
	wait->since_us = clock_us();
	wait->reported = false;
	TAILQ_INSERT_TAIL(&waits.unreported, wait, by_age);
	if (!waits.sweeping)
		agent_post(sweep, NULL, SWEEP_MS);
	waits.sweeping = true;
	pthread_mutex_unlock(&waits.lock);
}

void wait_end(struct wait *wait)
{
	struct writer body = { 0 };

	pthread_mutex_lock(&waits.lock);
	if (wait->reported) {
		write_u32(&body, wait->name.id);
		uplink_send(SIDEBAND_WAIT_OVER, &body);
	} else {
		TAILQ_REMOVE(&waits.unreported, wait, by_age);
	}
	pthread_mutex_unlock(&waits.lock);
}
