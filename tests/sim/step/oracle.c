#include "step/oracle.h"

#include <signal.h>
#include <stdarg.h>

#include "agent/core/uplink.h"
#include "lib/coll/schedule.h"
#include "record.h"
#include "scene.h"
#include "step/counts.h"
#include "system/replace.h"
#include "util/text.h"

/* After a fault, for sessions and links to be made again and to catch up. */
#define RECOVERY (3 * SECOND)
/* Past DCONN_LOST_AFTER, for the watch over all nodes to find one that is silent. */
#define DETECTION (5 * SECOND)

struct loss {
	bool is_node;
	uint32_t id;
};

static struct {
	sim_time disturbed_until, head_absent_until; /* 0 if it never was */
	sim_time first_death, last_death;
	bool has_death;
	bool has_fatal_death; /* one that may end the step whether or not anything waits */
	uint64_t failed_ranks, silenced_ranks, orphaned_ranks;
	uint64_t absent_hosts; /* whose agents have gone with no news of a loss */
} truth;

static struct {
	unsigned lines, monitor_kills;
	int last_signal;
	bool is_ended, has_node_given_up, is_met[MOST_HOSTS];
	struct loss losses[MOST_RANKS + MOST_HOSTS]; /* the longest list that any node has heard */
	uint32_t loss_count, heard[MOST_HOSTS];
} seen;

static bool was_disturbed_since(sim_time since)
{
	return (truth.disturbed_until && truth.disturbed_until + RECOVERY >= since) ||
	       (truth.head_absent_until && truth.head_absent_until + RECOVERY >= since);
}

static bool is_orphan(const struct host *host)
{
	return truth.orphaned_ranks & host->ranks;
}

/*
 * A known gap. The leader's decisions go down the tree, and with no head no new connection can be
 * made. So the nodes below one that is silent or gone, but for the candidates, hear of no loss.
 * They wait for the head, or end their own ranks.
 */
static void find_orphans(dconn_node silent)
{
	const uint32_t node_count = cluster.layout.node_count;

	if (!cluster.goes_on || now() >= truth.head_absent_until)
		return;
	for (dconn_node node = CANDIDATES; node < node_count; node++) {
		const dconn_node parent = schedule_tree(node, node_count).parent;

		if (parent == silent || is_orphan(&cluster.hosts[parent]))
			truth.orphaned_ranks |= cluster.hosts[node].ranks;
	}
}

/* Candidates that finish before there is anything to decide may leave no majority. */
static bool can_elect(void)
{
	return __builtin_popcountll(truth.absent_hosts % RANK_BIT(CANDIDATES)) <= CANDIDATES / 2;
}

void oracle_on_disturbance(sim_time until)
{
	if (until > truth.disturbed_until)
		truth.disturbed_until = until;
}

void oracle_on_exit(const struct host *host)
{
	if (host->ranks & truth.failed_ranks)
		find_orphans(host->id);
	if (!seen.heard[host->id])
		truth.absent_hosts |= RANK_BIT(host->id);
}

void oracle_on_node_failure(void)
{
	seen.is_ended = true;
}

/* It only looks on. */
REPLACE(errmgr_handle);
KEEP_REAL(errmgr_handle);
void simulated_errmgr_handle(struct errmgr *errmgr, const struct fact *fact, uint64_t now_ms)
{
	if ((fact->kind == FACT_READY || fact->kind == FACT_BROKEN) &&
	    running_node == cluster.head_process.node)
		seen.is_met[fact->node] = true;
	if (fact->kind == FACT_REMOVED && errmgr_is_late(errmgr, fact->node))
		count(COUNT_REMOVED_NODES);
	if (fact->kind == FACT_UNREACHABLE &&
	    !scene.fallback) /* it kills even a step that goes on */
		truth.has_fatal_death |= cluster.hosts[fact->subject].is_silenced ||
					 cluster.hosts[fact->node].is_silenced;
	real_errmgr_handle(errmgr, fact, now_ms);
}

bool oracle_head_has_met(const struct host *host)
{
	return seen.is_met[host->id];
}

void oracle_on_absent_head(sim_time until)
{
	truth.head_absent_until = until;
}

/* Even a step that goes on cannot do without an agent, or a rank that never started. */
void oracle_on_death(enum death death, const struct rank *rank)
{
	if (!truth.has_death)
		truth.first_death = now();
	truth.last_death = now();
	truth.has_death = true;
	if (death == DEATH_SILENCE)
		truth.silenced_ranks |= rank->host->ranks;
	else
		truth.failed_ranks |=
			death == DEATH_AGENT ? rank->host->ranks : RANK_BIT(rank->number);
	if (death == DEATH_SILENCE || death == DEATH_AGENT)
		truth.absent_hosts |= RANK_BIT(rank->host->id);
	if (death == DEATH_SILENCE)
		find_orphans(rank->host->id);
	truth.has_fatal_death |=
		death == DEATH_SILENCE && !cluster.goes_on && !seen.is_met[rank->host->id];
	truth.has_fatal_death |=
		death == DEATH_ABORT || death == DEATH_AGENT ||
		(death != DEATH_SILENCE && (!cluster.goes_on || rank->phase == RANK_NEW));
}

bool oracle_may_fail(uint64_t ranks)
{
	return seen.is_ended ||
	       (ranks & (truth.failed_ranks | truth.silenced_ranks | truth.orphaned_ranks));
}

static bool is_awaited(uint64_t ranks)
{
	FOR_EACH_RANK(rank)
		if (rank->call && !rank->has_ended && (rank->needs & ranks))
			return true;
	return false;
}

/* Whether the head could hear every node, and answer, from the first death on. */
static bool was_head_there(void)
{
	return !was_disturbed_since(truth.first_death) && !seen.has_node_given_up;
}

/* It binds only if the head and some rank were there all the while, and no later death came
 * between. */
static void check_loss_heard(void *argument)
{
	const struct host *silent = argument;
	const sim_time since = now() - cluster.lost_after - DETECTION;

	if (was_disturbed_since(since) || truth.last_death > since)
		return;
	FOR_EACH_RANK(rank) {
		if (rank->phase != RANK_ACTIVE || rank->has_ended || rank->host->is_silenced ||
		    rank->initialized_at > since)
			continue;
		CHECK(seen.is_ended || !(silent->ranks & ~rank->host->lost_ranks),
		      "n%u has yet to hear of the loss of n%u", rank->host->id, silent->id);
	}
	count(COUNT_TIMELY_LOSSES);
}

void oracle_expect_loss(struct host *host)
{
	bool is_active = false;

	FOR_EACH_RANK(rank)
		is_active |= rank->host == host && rank->phase == RANK_ACTIVE && !rank->has_failed;
	if (cluster_is_watched() && is_active && seen.is_met[host->id])
		run_later(check_loss_heard, host, cluster.lost_after + DETECTION);
}

static void on_ending(const char *who)
{
	if (seen.is_ended)
		return;
	seen.is_ended = true;
	if (truth.has_fatal_death)
		return;
	CHECK(truth.has_death, "%s ends a healthy step", who);
	CHECK(!cluster.goes_on, "%s ends a step that should go on", who);
	CHECK(is_awaited(truth.silenced_ranks) || cluster_is_watched() || seen.has_node_given_up,
	      "%s ends the step over a node that nothing waits for", who);
}

/* What a node says once it is cut off from everything reaches nobody. */
REPLACE(say);
void simulated_say(const char *format, ...)
{
	const dconn_node speaker = running_node->id;
	char line[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	TRACE("%s SAYS: %s", process_running()->name, line);
	if (!strstr(line, "ending step") ||
	    (speaker < cluster.layout.node_count && cluster.hosts[speaker].is_isolated))
		return;
	on_ending(process_running()->name);
	CHECK(++seen.lines == 1 || !was_head_there(), "a second line ends the step: %s", line);
}

void oracle_on_head_signal(int signal_number)
{
	CHECK(seen.lines, "the head signals the step with no line");
	CHECK(seen.last_signal != SIGKILL && seen.last_signal != signal_number,
	      "the head sends signal %d after signal %d", signal_number, seen.last_signal);
	if (!seen.last_signal)
		count(COUNT_ENDINGS);
	seen.last_signal = signal_number;
}

void oracle_on_monitor_kill(const struct host *host, bool is_decided)
{
	on_ending(host->monitor_process.name);
	CHECK(!was_head_there(), "n%u kills the step, though the head is there", host->id);
	if (is_decided && !seen.monitor_kills)
		count(COUNT_LEADER_ENDINGS);
	seen.monitor_kills++;
}

/*
 * Nothing may wait for a silenced node, but a wait of its own cannot succeed either. One that has
 * had no welcome cannot count on the head to miss it, so it ends even a step that goes on.
 */
void oracle_on_giving_up(const struct host *host)
{
	truth.has_fatal_death |= host->is_silenced && uplink_state(&host->agent) == UPLINK_JOINING;
	FOR_EACH_RANK(rank)
		seen.has_node_given_up |= host->is_silenced && rank->host == host &&
					  (rank->call || !seen.is_met[host->id]);
}

/* With no head and no majority, a node that waits for a dead one is on its own, as an orphan is. */
void oracle_on_agent_kill(const struct host *host)
{
	FOR_EACH_RANK(rank)
		if (now() < truth.head_absent_until && !can_elect() && rank->host == host &&
		    rank->call && (rank->needs & (truth.failed_ranks | truth.silenced_ranks)))
			truth.orphaned_ranks |= host->ranks;
	CHECK(seen.is_ended || host->is_silenced || is_orphan(host),
	      "the agent of n%u kills its healthy ranks", host->id);
}

/* A silenced node is no survivor, so what it hears is free. */
void oracle_on_loss(const struct host *host, bool is_node, uint32_t id)
{
	const char *what = is_node ? "node" : "rank";
	const uint64_t lost = is_node ? cluster.hosts[id].ranks : RANK_BIT(id);
	const uint32_t index = seen.heard[host->id]++;

	TRACE("n%u hears of the loss of %s %u", host->id, what, id);
	if (host->is_silenced)
		return;
	count(now() < truth.head_absent_until ? COUNT_LEADER_LOSSES : COUNT_LOSSES);
	CHECK(cluster.goes_on, "n%u hears of a loss, in a step that does not go on", host->id);
	CHECK(oracle_may_fail(lost), "n%u hears of the loss of %s %u, which is healthy", host->id,
	      what, id);
	if (index == seen.loss_count)
		seen.losses[seen.loss_count++] = (struct loss){ is_node, id };
	CHECK(seen.losses[index].is_node == is_node && seen.losses[index].id == id,
	      "n%u hears of the loss of %s %u out of order", host->id, what, id);
}

void oracle_on_head_exit(int status)
{
	TRACE("the head exits with %d", status);
	CHECK(!status || seen.lines, "the head exits with %d, and no line says why", status);
	CHECK(status || !seen.last_signal, "the head has ended the step, yet exits with 0");
}

static void check_ranks_ended(uint64_t excused, const char *when)
{
	excused |= truth.silenced_ranks;
	FOR_EACH_RANK(rank)
		CHECK(rank->has_ended || rank_is_in(rank, excused) || !rank->call,
		      "rank %u on n%u still waits in its %s (operation %u), %s", rank->number,
		      rank->host->id, rank->call, rank->position, when);
	CHECK(cluster_have_ended(~excused), "a rank still runs, %s", when);
}

void oracle_check_takeover(void)
{
	if (can_elect() || seen.is_ended)
		check_ranks_ended(truth.orphaned_ranks,
				  "though the agents have had time to act without the head");
}

void oracle_check_end(void)
{
	check_ranks_ended(0, "long after the last fault");
	if (!truth.has_death)
		count(COUNT_HEALTHY_RUNS);
}
