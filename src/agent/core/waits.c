#include "agent/core/waits.h"

#include <pthread.h>

#include "agent/core/agent.h"
#include "agent/core/sentry.h"
#include "agent/core/uplink.h"
#include "util/clock.h"

#define SWEEP_MS 250
#define REPORT_AFTER_US 250000

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, wait) unreported, reported; /* oldest first */
	uint32_t next_id;
	bool sweeping;
} waits = { .lock = PTHREAD_MUTEX_INITIALIZER,
	    .unreported = TAILQ_HEAD_INITIALIZER(waits.unreported),
	    .reported = TAILQ_HEAD_INITIALIZER(waits.reported) };

struct awaited {
	dconn_node nodes[DCONN_MAX_WATCHED];
	uint32_t count;
};

static void tell_waiting(const struct wait *wait)
{
	struct writer body = { 0 };

	wait_name_write(&wait->name, &body);
	rank_set_write(wait->ranks, &body);
	uplink_send(SIDEBAND_WAIT, &body);
}

static void tell_over(const struct wait *wait)
{
	struct writer body = { 0 };

	write_u32(&body, wait->name.id);
	uplink_send(SIDEBAND_WAIT_OVER, &body);
}

static void report(struct wait *wait)
{
	TAILQ_REMOVE(&waits.unreported, wait, by_age);
	TAILQ_INSERT_TAIL(&waits.reported, wait, by_age);
	wait->reported = true;
	tell_waiting(wait);
}

static void add_awaited(struct awaited *awaited, dconn_node node)
{
	for (uint32_t i = 0; i < awaited->count; i++)
		if (awaited->nodes[i] == node)
			return;
	if (awaited->count < DCONN_MAX_WATCHED)
		awaited->nodes[awaited->count++] = node;
}

/* Those of the oldest waits. A node that is left out gets its turn once the live ones have
 * answered. */
static void list_awaited(struct awaited *awaited)
{
	const struct wait *wait = TAILQ_FIRST(&waits.reported);

	for (; wait && awaited->count < DCONN_MAX_WATCHED; wait = TAILQ_NEXT(wait, by_age)) {
		const struct dconn_group *group = wait->group ? *wait->group : NULL;
		dconn_node node;

		if (wait->node)
			add_awaited(awaited, *wait->node);
		for (uint32_t i = 0; group && dconn_group_neighbour(group, i, &node); i++)
			add_awaited(awaited, node);
	}
}

static void sweep(void *unused)
{
	struct wait *wait;
	struct awaited awaited = { .count = 0 };
	bool any = false;

	pthread_mutex_lock(&waits.lock);
	while ((wait = TAILQ_FIRST(&waits.unreported)) &&
	       clock_us() - wait->since_us >= REPORT_AFTER_US) {
		report(wait);
		any = true;
	}
	list_awaited(&awaited);
	waits.sweeping = wait || !TAILQ_EMPTY(&waits.reported);
	if (waits.sweeping)
		agent_post(sweep, NULL, SWEEP_MS);
	pthread_mutex_unlock(&waits.lock);
	sentry_watch(awaited.nodes, awaited.count);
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

void wait_break(struct wait *wait)
{
	pthread_mutex_lock(&waits.lock);
	wait->name.is_broken = true;
	if (wait->reported) {
		tell_over(wait);
		tell_waiting(wait);
	}
	pthread_mutex_unlock(&waits.lock);
}

void wait_end(struct wait *wait)
{
	pthread_mutex_lock(&waits.lock);
	if (wait->reported) {
		TAILQ_REMOVE(&waits.reported, wait, by_age);
		tell_over(wait);
	} else {
		TAILQ_REMOVE(&waits.unreported, wait, by_age);
	}
	pthread_mutex_unlock(&waits.lock);
}
