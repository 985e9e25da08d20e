#include "head/judge.h"

#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/wait.h>

#include "head/blame.h"
#include "util/process.h"
#include "util/text.h"

#define MOST_NAMES 8

struct wait {
	TAILQ_ENTRY(wait) by_age;
	LIST_ENTRY(wait) on_node;
	dconn_node node;
	struct wait_name name;
	struct rank_set ranks;
	uint64_t since_ms;
};

struct failed_link {
	STAILQ_ENTRY(failed_link) by_age;
	dconn_node from, to;
	char why[];
};

struct fences_done {
	struct fence_group group; /* first: the key of the tree */
	uint64_t count;           /* the most on any node */
};

struct node {
	struct progress progress;
	uint32_t ended;
	bool left;
	LIST_HEAD(, wait) waits;
};

struct judge {
	const struct layout *layout;
	struct node *nodes;
	struct rank_exit *exits; /* in the order of their news */
	uint32_t exit_count;
	uint32_t *exit_of; /* by rank: 1 + its place in `exits`; 0 while it runs */
	bool *excused;     /* by rank */
	TAILQ_HEAD(, wait) waits;
	STAILQ_HEAD(, failed_link) failed_links;
	void *fences_done;      /* a tsearch() tree */
	bool cancelled;         /* the launcher seems to be killing the step */
	bool goes_on;           /* something has been excused */
	enum protocol protocol; /* of the latest news */
};

struct judge *judge_create(const struct layout *layout)
{
	struct judge *judge = calloc(1, sizeof(*judge));

	if (!judge)
		return NULL;
	judge->layout = layout;
	TAILQ_INIT(&judge->waits);
	STAILQ_INIT(&judge->failed_links);
	judge->nodes = calloc(layout->node_count, sizeof(*judge->nodes));
	judge->exits = calloc(layout->rank_count, sizeof(*judge->exits));
	judge->exit_of = calloc(layout->rank_count, sizeof(*judge->exit_of));
	judge->excused = calloc(layout->rank_count, sizeof(*judge->excused));
	if (judge->nodes && judge->exits && judge->exit_of && judge->excused)
		return judge;
	judge_destroy(judge);
	return NULL;
}

static void free_wait(struct wait *wait)
{
	rank_set_free(&wait->ranks);
	free(wait);
}

void judge_destroy(struct judge *judge)
{
	if (!judge)
		return;
	for (struct wait *wait = TAILQ_FIRST(&judge->waits), *next; wait; wait = next) {
		next = TAILQ_NEXT(wait, by_age);
		free_wait(wait);
	}
	for (struct failed_link *link = STAILQ_FIRST(&judge->failed_links), *next; link;
	     link = next) {
		next = STAILQ_NEXT(link, by_age);
		free(link);
	}
	tdestroy(judge->fences_done, free);
	free(judge->nodes);
	free(judge->exits);
	free(judge->exit_of);
	free(judge->excused);
	free(judge);
}

static void forget_wait(struct judge *judge, struct wait *wait)
{
	TAILQ_REMOVE(&judge->waits, wait, by_age);
	LIST_REMOVE(wait, on_node);
	free_wait(wait);
}

static void forget_waits_of(struct judge *judge, dconn_node node)
{
	for (struct wait *wait = LIST_FIRST(&judge->nodes[node].waits), *next; wait; wait = next) {
		next = LIST_NEXT(wait, on_node);
		forget_wait(judge, wait);
	}
}

void judge_on_progress(struct judge *judge, dconn_node node, struct progress progress)
{
	judge->nodes[node].progress = progress;
	judge->protocol = progress.protocol;
	if (!progress.active)
		forget_waits_of(judge, node);
}

void judge_on_exit(struct judge *judge, struct rank_exit exit)
{
	uint32_t *place = &judge->exit_of[exit.rank];

	if (!*place) {
		*place = ++judge->exit_count;
		judge->nodes[judge->layout->node_of[exit.rank]].ended++;
	}
	judge->exits[*place - 1] = exit;
	judge->cancelled |= exit.signalled && exit.status != NO_STATUS &&
			    WIFSIGNALED(exit.status) && WTERMSIG(exit.status) == SIGKILL;
}

/* When all of a node's ranks have finalized, its monitor speaks only of a status other than 0. */
void judge_on_left(struct judge *judge, dconn_node node)
{
	struct rank_list local = layout_ranks_on(judge->layout, node);

	forget_waits_of(judge, node);
	judge->nodes[node].progress.active = 0;
	judge->nodes[node].left = true;
	if (judge->nodes[node].progress.finalized != local.count)
		return;
	for (uint32_t i = 0; i < local.count; i++)
		if (!judge->exit_of[local.ranks[i]])
			judge_on_exit(judge, (struct rank_exit){ local.ranks[i], RANK_FINALIZED, 0,
								 false, 0 });
}

bool judge_on_wait(struct judge *judge, dconn_node node, struct wait_name name,
		   struct rank_set ranks, uint64_t now_ms)
{
	struct wait *wait = malloc(sizeof(*wait));

	if (!wait) {
		rank_set_free(&ranks);
		return false;
	}
	*wait = (struct wait){ .node = node, .name = name, .ranks = ranks, .since_ms = now_ms };
	TAILQ_INSERT_TAIL(&judge->waits, wait, by_age);
	LIST_INSERT_HEAD(&judge->nodes[node].waits, wait, on_node);
	return true;
}

void judge_on_wait_over(struct judge *judge, dconn_node node, uint32_t id)
{
	struct wait *wait;

	LIST_FOREACH(wait, &judge->nodes[node].waits, on_node) {
		if (wait->name.id == id) {
			forget_wait(judge, wait);
			return;
		}
	}
}

static int compare_groups(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fence_group));
}

static struct fences_done *find_fences_done(const struct judge *judge,
					    const struct fence_group *group)
{
	struct fences_done *const *found = tfind(group, &judge->fences_done, compare_groups);

	return found ? *found : NULL;
}

bool judge_on_fences_done(struct judge *judge, struct fence_group group, uint64_t count)
{
	struct fences_done *done = find_fences_done(judge, &group);

	if (done) {
		if (count > done->count)
			done->count = count;
		return true;
	}
	done = malloc(sizeof(*done));
	if (!done)
		return false;
	*done = (struct fences_done){ group, count };
	if (tsearch(done, &judge->fences_done, compare_groups))
		return true;
	free(done);
	return false;
}

bool judge_on_unreachable(struct judge *judge, dconn_node from, dconn_node to, const char *why)
{
	size_t size = strlen(why) + 1;
	struct failed_link *link = malloc(sizeof(*link) + size);

	if (!link)
		return false;
	link->from = from;
	link->to = to;
	memcpy(link->why, why, size);
	STAILQ_INSERT_TAIL(&judge->failed_links, link, by_age);
	return true;
}

bool judge_has_ended(const struct judge *judge, dconn_node node)
{
	return judge->nodes[node].ended == layout_ranks_on(judge->layout, node).count;
}

bool judge_rank_has_ended(const struct judge *judge, uint32_t rank)
{
	return judge->exit_of[rank] != 0;
}

bool judge_task_has_exited(const struct judge *judge, uint32_t rank)
{
	return judge->exit_of[rank] && judge->exits[judge->exit_of[rank] - 1].status != NO_STATUS;
}

int judge_highest_exit_code(const struct judge *judge)
{
	int highest = 0;

	for (uint32_t i = 0; i < judge->exit_count; i++) {
		const int status = judge->exits[i].status;

		if (status != NO_STATUS && exit_code_of(status) > highest)
			highest = exit_code_of(status);
	}
	return highest;
}

struct progress judge_total_progress(const struct judge *judge)
{
	struct progress total = { 0 };

	for (dconn_node node = 0; node < judge->layout->node_count; node++) {
		total.started += judge->nodes[node].progress.started;
		total.active += judge->nodes[node].progress.active;
		total.finalized += judge->nodes[node].progress.finalized;
	}
	return total;
}

static bool is_active(const struct judge *judge, dconn_node node)
{
	return judge->nodes[node].progress.active && !judge_has_ended(judge, node);
}

static const struct rank_exit *find_silently_awaited(const struct judge *judge, bool signalled)
{
	bool any_active = false;

	for (dconn_node node = 0; node < judge->layout->node_count && !any_active; node++)
		any_active = is_active(judge, node);
	for (uint32_t i = 0; i < judge->exit_count && any_active; i++) {
		const struct rank_exit *exit = &judge->exits[i];

		if (exit->signalled == signalled && exit->phase != RANK_FINALIZED &&
		    !judge->excused[exit->rank] &&
		    (exit->phase != RANK_NEW ||
		     is_active(judge, judge->layout->node_of[exit->rank])))
			return exit;
	}
	return NULL;
}

/* A fence that has ended on one node had all its ranks, and is merely slow to end on this one. */
static bool is_decided(const struct judge *judge, const struct wait *wait)
{
	const struct fences_done *done = find_fences_done(judge, &wait->name.group);

	return !wait->name.is_fetch && done && done->count > wait->name.generation;
}

/* The first to end of the ranks that a wait needs. */
static const struct rank_exit *find_missed(const struct judge *judge, const struct wait *wait)
{
	uint32_t first = 0;

	for (uint32_t run = 0; run < wait->ranks.run_count && judge->exit_count; run++) {
		const struct rank_run *ranks = &wait->ranks.runs[run];

		if (ranks->end - ranks->first == judge->layout->rank_count)
			return &judge->exits[0];
		for (uint32_t rank = ranks->first; rank < ranks->end; rank++)
			if (judge->exit_of[rank] && (!first || judge->exit_of[rank] < first))
				first = judge->exit_of[rank];
	}
	return first ? &judge->exits[first - 1] : NULL;
}

/* The rank that a fetch is for, if that rank finished in good order. */
static const struct rank_exit *find_finished(const struct judge *judge, const struct wait *wait)
{
	const struct rank_exit *exit = wait->name.is_fetch ? find_missed(judge, wait) : NULL;

	return exit && exit->phase == RANK_FINALIZED ? exit : NULL;
}

/* Until its node has ended, the agent there answers for a rank. */
static bool is_futile_fetch(const struct judge *judge, const struct wait *wait)
{
	const struct rank_exit *exit = find_finished(judge, wait);

	return exit && judge_has_ended(judge, judge->layout->node_of[exit->rank]);
}

static const struct rank_exit *find_awaited(const struct judge *judge)
{
	const struct rank_exit *exit = find_silently_awaited(judge, false);
	const struct wait *wait;

	for (wait = TAILQ_FIRST(&judge->waits); wait && !exit; wait = TAILQ_NEXT(wait, by_age)) {
		if (!judge_has_ended(judge, wait->node) && !is_decided(judge, wait) &&
		    !find_finished(judge, wait))
			exit = find_missed(judge, wait);
		if (exit && judge->excused[exit->rank]) /* the agent is about to fail that wait */
			exit = NULL;
	}
	return exit;
}

static bool needs_node(const struct judge *judge, const struct wait *wait, dconn_node node)
{
	struct rank_list local = layout_ranks_on(judge->layout, node);

	for (uint32_t i = 0; i < local.count; i++)
		if (rank_set_has(&wait->ranks, local.ranks[i]))
			return true;
	return false;
}

static bool waits_for(const struct judge *judge, dconn_node node, dconn_node other)
{
	const struct wait *wait;

	LIST_FOREACH(wait, &judge->nodes[node].waits, on_node)
		if (needs_node(judge, wait, other))
			break;
	return wait != NULL;
}

/* A connect to a node that has just ended fails too, and is then no fault of the network. */
static const struct failed_link *find_needed_link(const struct judge *judge)
{
	const struct failed_link *link;

	STAILQ_FOREACH(link, &judge->failed_links, by_age)
		if (!judge_has_ended(judge, link->from) && !judge_has_ended(judge, link->to) &&
		    (waits_for(judge, link->from, link->to) ||
		     waits_for(judge, link->to, link->from)))
			break;
	return link;
}

static const struct wait *find_broken(const struct judge *judge)
{
	const struct wait *wait;

	TAILQ_FOREACH(wait, &judge->waits, by_age)
		if (wait->name.is_broken && !judge_has_ended(judge, wait->node))
			break;
	return wait;
}

/* A node that others cannot reach for want of its agent, or that cannot be told of a loss. */
static bool find_departed(const struct judge *judge, dconn_node *node)
{
	const struct failed_link *link = find_needed_link(judge);

	if (link && judge->nodes[link->to].left) {
		*node = link->to;
		return true;
	}
	for (*node = 0; judge->goes_on && *node < judge->layout->node_count; (*node)++)
		if (judge->nodes[*node].left && !judge_has_ended(judge, *node))
			return true;
	return false;
}

enum verdict judge_verdict(const struct judge *judge, struct ending *ending)
{
	const struct rank_exit *exit = find_awaited(judge);
	const struct failed_link *link = find_needed_link(judge);
	const struct wait *broken = find_broken(judge);
	dconn_node departed;

	if (!exit && !judge->cancelled && find_departed(judge, &departed)) {
		*ending = blame_departure(judge->layout, departed);
		return VERDICT_NODE_LEFT;
	}
	if (exit || link) {
		*ending = exit ? blame_rank(judge->layout, exit, judge->protocol)
			       : blame_link(judge->layout, link->from, link->to, link->why);
		return judge->cancelled ? VERDICT_END_UNLESS_NEWS : VERDICT_END;
	}
	if (broken) {
		*ending = blame_fence(judge->layout, broken->node);
		return VERDICT_END_UNLESS_NEWS;
	}
	exit = find_silently_awaited(judge, true);
	if (!exit)
		return VERDICT_GO_ON;
	*ending = blame_rank(judge->layout, exit, judge->protocol);
	return VERDICT_END_AFTER_GRACE;
}

dconn_node judge_node_that_left(const struct judge *judge)
{
	dconn_node node;

	find_departed(judge, &node);
	return node;
}

void judge_excuse_node(struct judge *judge, dconn_node node)
{
	struct rank_list local = layout_ranks_on(judge->layout, node);

	judge->goes_on = true;
	forget_waits_of(judge, node);
	for (uint32_t i = 0; i < local.count; i++) {
		judge->excused[local.ranks[i]] = true;
		if (!judge->exit_of[local.ranks[i]])
			judge_on_exit(judge, (struct rank_exit){ local.ranks[i], RANK_LOST,
								 NO_STATUS, false, 0 });
	}
}

/* libpmix would keep a fence that its neighbours are in waiting for a rank that never started. */
static const struct rank_exit *find_excusable(const struct judge *judge)
{
	const struct rank_exit *exit = find_silently_awaited(judge, true);

	if (!exit)
		exit = find_awaited(judge);
	if (exit && exit->phase == RANK_NEW && is_active(judge, judge->layout->node_of[exit->rank]))
		return NULL;
	return exit;
}

bool judge_has_excusable(const struct judge *judge)
{
	return find_excusable(judge) != NULL;
}

bool judge_excuse_rank(struct judge *judge, uint32_t *rank, struct ending *ending)
{
	const struct rank_exit *exit = find_excusable(judge);

	if (!exit)
		return false;
	*rank = exit->rank;
	*ending = blame_rank(judge->layout, exit, judge->protocol);
	judge->excused[exit->rank] = true;
	judge->goes_on = true;
	judge->cancelled = false; /* the kill was meant for some nodes only */
	return true;
}

bool judge_take_futile_fetch(struct judge *judge, dconn_node *node, uint32_t *id)
{
	struct wait *wait;

	TAILQ_FOREACH(wait, &judge->waits, by_age) {
		if (is_futile_fetch(judge, wait)) {
			*node = wait->node;
			*id = wait->name.id;
			forget_wait(judge, wait);
			return true;
		}
	}
	return false;
}

bool judge_oldest_wait(const struct judge *judge, uint64_t *since_ms)
{
	if (!TAILQ_EMPTY(&judge->waits))
		*since_ms = TAILQ_FIRST(&judge->waits)->since_ms;
	return !TAILQ_EMPTY(&judge->waits);
}

static bool is_laggard(const struct judge *judge, dconn_node node, const struct wait *wait)
{
	return node != wait->node && needs_node(judge, wait, node) &&
	       judge->nodes[node].progress.started < layout_ranks_on(judge->layout, node).count;
}

bool judge_name_laggards(const struct judge *judge, char *names, size_t size)
{
	const struct wait *wait = TAILQ_FIRST(&judge->waits);
	uint32_t count = 0;

	names[0] = '\0';
	for (dconn_node node = 0; wait && node < judge->layout->node_count; node++)
		if (is_laggard(judge, node, wait) && count++ < MOST_NAMES)
			text_append(names, size, "%s%s", names[0] ? ", " : "",
				    judge->layout->hosts[node]);
	if (count > MOST_NAMES)
		text_append(names, size, " and %u more", count - MOST_NAMES);
	return count > 0;
}

enum protocol judge_protocol(const struct judge *judge)
{
	return judge->protocol;
}
