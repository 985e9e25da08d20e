#include "step/injector.h"

#include <signal.h>

#include "faults.h"
#include "network/cut.h"
#include "network/link.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "step/counts.h"
#include "step/launcher.h"
#include "step/monitor.h"
#include "step/ranks.h"
#include "step/script.h"
#include "step/tcp.h"
#include "system/loop.h"

#define MOST_FAULTS 8
#define MOST_DEATHS 2
#define MOST_RESETS 3
/* A healthy job's outage ends this long before DCONN_LOST_AFTER. */
#define MARGIN (2 * SECOND)
/* Faults that are closer together than this make one outage. */
#define OUTAGE_GAP (5 * SECOND)
/* While its backends are cut, only its answers to the head show that a node lives. */
#define BLOCKED_DIVISOR 4
#define SLURMD_TIMEOUT (300 * SECOND)
/* In units of DCONN_LOST_AFTER. */
#define BLOCKAGE 3
#define SETTLING (BLOCKAGE + 3)
#define IDLING 20
#define ABSENCE 20
#define TAKEOVER_LIMIT 4
/* Beyond that, for the rest of the script and for a monitor that acts alone. */
#define TAKEOVER_EXTRA (40 * SECOND)

/* It waits for the first rank to reach an operation, and then for some packets. */
static struct fault {
	void (*strike)(void);
	uint32_t position;
	uint64_t packets_left;
	bool is_armed;
} faults[MOST_FAULTS + MOST_DEATHS];

static unsigned fault_count, join_resets;
static sim_time outage_start, outage_end;
static bool has_blockage, has_death, is_idling;
static uint64_t chores_at_rest;

static double seconds_until(sim_time end)
{
	return (double)(end - now()) / SECOND;
}

static void pause_host(struct host *host, sim_time until)
{
	process_pause(&host->agent_process, until);
	process_pause(&host->monitor_process, until);
}

/* Parts a node, or with the node count the head, from all others. */
static struct cut *cut_around(dconn_node id, sim_time end)
{
	struct cut *cut = cut_create();

	for (dconn_node other = 0; other < scene.node_count; other++)
		cut->sides[other] = other == id ? SIDE_NEAR : SIDE_FAR;
	cut->outward = cut->inward = true;
	cut->media = ALL_MEDIA;
	cut->end = end;
	return cut;
}

/* Short faults. */

/* Returns when the fault must end, which is now if the present outage has no time left. */
static sim_time begin_disturbance(void)
{
	const sim_time longest =
		(cluster.lost_after - MARGIN) / (has_blockage ? BLOCKED_DIVISOR : 1);
	const sim_time length = random_one_in(2) ? random_between(longest / 2, 2 * longest)
						 : random_magnitude(MILLISECOND, longest);
	sim_time end = now() + length;

	if (!outage_end || now() > outage_end + OUTAGE_GAP)
		outage_start = now();
	if (end > outage_start + longest)
		end = outage_start + longest;
	if (end <= now())
		return now();
	if (end > outage_end)
		outage_end = end;
	oracle_on_disturbance(end);
	return end;
}

static void pause_some(void)
{
	enum {
		AGENT,
		NODE,
		HEAD,
		ALL_NODES,
		KINDS
	} kind = random_below(KINDS);
	static const char *const names[] = { "an agent", "a node", "the head", "every node" };
	struct host *victim = cluster_random_host();
	const sim_time end = begin_disturbance();

	TRACE("FAULT: %s (n%u) pauses for %.3f s", names[kind], victim->id, seconds_until(end));
	count(COUNT_PAUSES);
	if (kind == AGENT || kind == HEAD)
		process_pause(kind == HEAD ? &cluster.head_process : &victim->agent_process, end);
	FOR_EACH_HOST(host)
		if (kind == ALL_NODES || (kind == NODE && host == victim))
			pause_host(host, end);
}

static void cut_some(void)
{
	const dconn_node victim =
		random_one_in(3) ? cluster.layout.node_count : cluster_random_host()->id;
	struct cut *cut = cut_around(victim, begin_disturbance());
	const bool has_camps = random_one_in(3);

	for (dconn_node id = 0; has_camps && id < scene.node_count; id++)
		if (random_one_in(2))
			cut->sides[id] = SIDE_NEAR;
	cut->outward = !random_one_in(6);
	cut->inward = !cut->outward || !random_one_in(5);
	if (random_one_in(3))
		cut->media = random_one_in(2) ? ALL_BACKENDS : 1U << MEDIUM_SIDEBAND;
	cut_begin(cut, CUT_HOLDS);
	count(COUNT_CUTS);
}

/* The node is healthy however long this lasts: it answers the head, and the relay reaches it. */
static void block_backends(void)
{
	struct cut *cut =
		cut_around(cluster_random_host()->id, now() + BLOCKAGE * cluster.lost_after);

	cut->media = ALL_BACKENDS;
	cut_begin(cut, CUT_HOLDS);
	oracle_on_disturbance(cut->end);
	count(COUNT_BLOCKAGES);
}

/* With NULL, those of all nodes. */
static void reset_sessions(void *victim)
{
	oracle_on_disturbance(now());
	count(COUNT_RESETS);
	FOR_EACH_HOST(host) {
		if (victim && host != victim)
			continue;
		TRACE("FAULT: the sessions of n%u are reset", host->id);
		tcp_reset_all(&host->agent_process);
		tcp_reset_all(&host->monitor_process);
		if (scene.fallback && node_is_alive(host->agent_process.node) && random_one_in(2))
			links_harm(host->agent_process.node,
				   cluster_random_host()->agent_process.node, HARM_RESET);
	}
}

static void reset_some(void)
{
	reset_sessions(random_one_in(3) ? NULL : cluster_random_host());
}

/* Deaths. */

/*
 * Slurm marks the node as down, and takes it out of a job that goes on. It ends any other, but the
 * head gets that help only with a node that it cannot tell from one that is late.
 */
static void mark_down(void *argument)
{
	struct host *host = argument;

	host->is_removed = true;
	if (cluster.goes_on || oracle_head_has_met(host))
		return;
	oracle_on_node_failure();
	running_node = cluster.head_process.node;
	launcher_signal(SIGKILL);
}

/* With a head, the node may come back too late. With `heals`, it is cut off and does. */
static void silence(struct host *host, bool heals)
{
	enum {
		VANISHES,
		PAUSES,
		IS_CUT_OFF,
		KINDS
	} kind = heals ? IS_CUT_OFF : random_below(KINDS);
	static const char *const names[] = { "vanishes", "pauses", "is cut off" };
	const bool returns = heals || (kind != VANISHES && cluster.scenario != SCENARIO_TAKEOVER &&
				       random_one_in(3));
	const sim_time end = returns ? now() + random_between(1, 4) * cluster.lost_after : FOR_GOOD;

	TRACE("FAULT: n%u %s for %.3f s", host->id, names[kind], seconds_until(end));
	host->is_silenced = true;
	if (kind == VANISHES) {
		process_end(&host->agent_process, LIFE_VANISHED);
		process_end(&host->monitor_process, LIFE_VANISHED);
	} else if (kind == PAUSES) {
		pause_host(host, end);
	} else {
		host->is_isolated = !returns;
		cut_begin(cut_around(host->id, returns ? end : NEVER), CUT_HOLDS);
	}
	if (!returns) {
		run_later(mark_down, host, SLURMD_TIMEOUT);
		oracle_expect_loss(host);
	}
	count(COUNT_SILENCED_NODES);
}

/* The nodes that follow it in the ring, as when a rack loses power. The one before it stays. */
static void silence_followers(const struct host *first)
{
	const uint32_t node_count = cluster.layout.node_count;
	const uint32_t most = node_count > 2 ? random_below(node_count - 1) : 0;

	for (uint32_t i = 1; i <= most; i++) {
		struct host *host = &cluster.hosts[(first->id + i) % node_count];

		if (host->is_silenced || !node_is_alive(host->agent_process.node))
			continue;
		oracle_on_death(DEATH_SILENCE, &cluster.ranks[host->id]);
		silence(host, false);
		count(COUNT_SILENCED_NEIGHBOURS);
	}
}

static void kill_something(void)
{
	static const enum death deaths[] = { DEATH_CRASH,  DEATH_EXIT,    DEATH_ABORT,
					     DEATH_AGENT,  DEATH_SILENCE, DEATH_SILENCE,
					     DEATH_SILENCE };
	static const char *const names[] = { "crashes", "exits", "aborts", "loses its agent" };
	const enum death death = deaths[random_below(COUNT_OF(deaths))];
	struct rank *rank = cluster_random_rank();

	if (rank->has_ended || rank->has_failed || rank->host->is_silenced ||
	    !node_is_alive(rank->host->agent_process.node) ||
	    (death == DEATH_ABORT && rank->phase != RANK_ACTIVE))
		return;
	has_death = true;
	oracle_on_death(death, rank);
	ranks_wake();
	if (death == DEATH_SILENCE) {
		silence(rank->host, false);
		if (cluster_is_watched() && cluster.scenario == SCENARIO_DEATHS && random_one_in(2))
			silence_followers(rank->host);
		return;
	}
	TRACE("FAULT: rank %u on n%u %s", rank->number, rank->host->id, names[death]);
	count(death == DEATH_AGENT ? COUNT_AGENT_DEATHS : COUNT_RANK_DEATHS);
	if (death == DEATH_AGENT)
		monitor_kill_agent(rank->host);
	else
		ranks_strike(rank, death);
}

/* The launch. */

/* The longest cut that a healthy job must survive, and then resets, as the node tries to join. */
static void delay_join(struct host *host)
{
	outage_end = now() + cluster.lost_after - MARGIN;
	cut_begin(cut_around(host->id, outage_end), CUT_HOLDS);
	oracle_on_disturbance(outage_end);
	join_resets = 1 + random_below(MOST_RESETS);
	count(COUNT_DELAYED_JOINS);
}

static void reset_join(const struct node *sender)
{
	if (!join_resets || now() < outage_end || sender != cluster.late_host->agent_process.node)
		return;
	join_resets--;
	run_later(reset_sessions, cluster.late_host, 0);
}

static void prevent_join(struct host *host)
{
	has_death = true;
	oracle_on_death(DEATH_SILENCE, &cluster.ranks[host->id]);
	ranks_wake();
	silence(host, random_one_in(2));
	count(COUNT_PREVENTED_JOINS);
}

static void strike_launch(void *host)
{
	if (random_one_in(3))
		delay_join(host);
	else
		prevent_join(host);
}

/* Idle spells, which the planned faults leave alone. */

static void check_takeover(void *unused)
{
	oracle_check_takeover();
}

static void remove_head(sim_time end)
{
	TRACE("FAULT: the head is absent for %.3f s", seconds_until(end));
	if (random_one_in(2))
		process_pause(&cluster.head_process, end);
	else
		cut_begin(cut_around(cluster.layout.node_count, end), CUT_HOLDS);
	count(COUNT_ABSENT_HEADS);
}

/* A head that is stopped comes back in the end. One that is cut off may never. */
static void begin_takeover(void)
{
	const bool returns = !random_one_in(4);
	const sim_time end =
		returns ? now() + ABSENCE * cluster.lost_after + TAKEOVER_EXTRA : FOR_GOOD;

	if (returns) {
		remove_head(end);
	} else {
		cut_begin(cut_around(cluster.layout.node_count, NEVER), CUT_HOLDS);
		count(COUNT_LOST_HEADS);
	}
	oracle_on_absent_head(end);
	run_later(check_takeover, NULL, TAKEOVER_LIMIT * cluster.lost_after + TAKEOVER_EXTRA);
}

static void end_idling(void *unused)
{
	CHECK(loop_chores_run == chores_at_rest || cluster_is_watched(),
	      "an idle job has sent a message or run a timer");
	count(COUNT_IDLE_SPELLS);
	is_idling = false;
	if (cluster.scenario == SCENARIO_TAKEOVER)
		begin_takeover();
	ranks_wake();
}

/*
 * Nothing waits, so even an outage of many times DCONN_LOST_AFTER must do no harm. Where all nodes
 * are watched, that holds for the head's only.
 */
static void begin_idling(void *unused)
{
	const sim_time length = IDLING * cluster.lost_after, end = now() + length / 2;

	chores_at_rest = loop_chores_run;
	if (random_one_in(3))
		remove_head(end);
	if (!cluster_is_watched() && random_one_in(3))
		pause_host(cluster_random_host(), end);
	if (!cluster_is_watched() && random_one_in(3))
		cut_begin(cut_around(cluster_random_host()->id, end), CUT_HOLDS);
	run_later(end_idling, NULL, length);
}

static void on_idle(void)
{
	is_idling = !has_death;
	if (is_idling)
		run_later(begin_idling, NULL, SETTLING * cluster.lost_after);
}

/* The moments. */

static void strike(void *argument)
{
	const struct fault *fault = argument;

	if (!is_idling)
		fault->strike();
}

static void release(void *argument)
{
	struct fault *fault = argument;

	if (fault->is_armed)
		run_later(strike, fault, random_between(0, 2 * delay_typical()));
	fault->is_armed = false;
}

void faults_on_packet(struct node *from, struct node *to)
{
	reset_join(from);
	for (struct fault *fault = faults; fault < faults + fault_count; fault++)
		if (fault->is_armed && !fault->packets_left--)
			release(fault);
}

bool faults_break_backend(void)
{
	return false;
}

static void arm(uint32_t position)
{
	for (struct fault *fault = faults; fault < faults + fault_count; fault++) {
		if (fault->position != position)
			continue;
		fault->is_armed = true;
		run_later(release, fault, random_magnitude(MILLISECOND, 2 * SECOND));
	}
}

/* Position 0 is the launch. */
static void on_reached(uint32_t position)
{
	arm(position + 1);
}

static void plan(void (*kind)(void), uint32_t first, uint32_t last)
{
	struct fault *fault = &faults[fault_count++];

	fault->strike = kind;
	fault->position = (uint32_t)random_between(first, last);
	fault->packets_left = random_magnitude(1, 16 * (uint64_t)cluster.layout.node_count) - 1;
}

/* A takeover's script is idle third, and the head goes as that ends. */
void injector_plan(void)
{
	static void (*const short_faults[])(void) = { pause_some, cut_some, reset_some };
	const uint32_t after_idle = 4;

	ranks_prepare((struct rank_hooks){ on_reached, on_idle });
	if (cluster.scenario == SCENARIO_TAKEOVER) {
		plan(kill_something, after_idle, script.length - 2);
		return;
	}
	if (cluster.scenario == SCENARIO_LAUNCH) {
		run_later(strike_launch, cluster.late_host, 0);
		return;
	}
	if (cluster.scenario == SCENARIO_DEATHS && cluster_is_watched() && random_one_in(2)) {
		plan(kill_something, 2,
		     script.length - 1); /* alone, so that its time can be checked */
		return;
	}
	has_blockage = scene.fallback && random_one_in(4);
	if (has_blockage)
		plan(block_backends, 0, script.length - 1);
	for (unsigned left = random_below(MOST_FAULTS); left; left--)
		plan(short_faults[random_below(COUNT_OF(short_faults))], 0,
		     script.length - !random_one_in(4));
	for (unsigned left = 1 + random_below(MOST_DEATHS);
	     left && cluster.scenario == SCENARIO_DEATHS; left--)
		plan(kill_something, 0, script.length);
	arm(0);
}
