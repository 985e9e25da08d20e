#include "errmgr/evidence.h"

#include <search.h>
#include <signal.h>
#include <sys/wait.h>

#include "util/must.h"
#include "util/process.h"

void evidence_init(struct evidence *evidence, const struct layout *layout)
{
	*evidence = (struct evidence){
		.layout = layout,
		.nodes = must(calloc(layout->node_count, sizeof(*evidence->nodes))),
		.exits = must(calloc(layout->rank_count, sizeof(*evidence->exits))),
		.exit_of = must(calloc(layout->rank_count, sizeof(*evidence->exit_of))),
		.is_given_up = must(calloc(layout->rank_count, sizeof(*evidence->is_given_up))),
	};
	TAILQ_INIT(&evidence->waits);
	STAILQ_INIT(&evidence->failed_links);
}

void evidence_forget_wait(struct evidence *evidence, struct known_wait *wait)
{
	TAILQ_REMOVE(&evidence->waits, wait, by_age);
	LIST_REMOVE(wait, on_node);
	rank_set_free(&wait->ranks);
	free(wait);
}

/* Those of the node with this id, or with NULL all of them. */
static void forget_waits(struct evidence *evidence, dconn_node node, const uint32_t *id)
{
	for (struct known_wait *wait = LIST_FIRST(&evidence->nodes[node].waits), *next; wait;
	     wait = next) {
		next = LIST_NEXT(wait, on_node);
		if (!id || wait->name.id == *id)
			evidence_forget_wait(evidence, wait);
	}
}

void evidence_clear(struct evidence *evidence)
{
	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		forget_waits(evidence, node, NULL);
	for (struct failed_link *link = STAILQ_FIRST(&evidence->failed_links), *next; link;
	     link = next) {
		next = STAILQ_NEXT(link, by_age);
		free(link);
	}
	tdestroy(evidence->fences_done, free);
	free(evidence->nodes);
	free(evidence->exits);
	free(evidence->exit_of);
	free(evidence->is_given_up);
}

const struct rank_exit *evidence_exit_of(const struct evidence *evidence, uint32_t rank)
{
	return evidence->exit_of[rank] ? &evidence->exits[evidence->exit_of[rank] - 1] : NULL;
}

const struct rank_exit *evidence_next_unfinalized(const struct evidence *evidence,
						  const struct rank_exit *last, bool signalled)
{
	const struct rank_exit *end = evidence->exits + evidence->exit_count;

	for (const struct rank_exit *exit = last ? last + 1 : evidence->exits; exit < end; exit++)
		if (exit->signalled == signalled && exit->phase != RANK_FINALIZED &&
		    !evidence->is_given_up[exit->rank])
			return exit;
	return NULL;
}

/* A lost rank is reported again when its task ends. */
static void add_exit(struct evidence *evidence, struct rank_exit exit)
{
	struct known_node *node = &evidence->nodes[evidence->layout->node_of[exit.rank]];
	const struct rank_exit *earlier = evidence_exit_of(evidence, exit.rank);

	if (earlier && !earlier->task_runs)
		return;
	if (!earlier)
		evidence->exit_of[exit.rank] = ++evidence->exit_count;
	node->ended_ranks += !earlier;
	node->ended_tasks += !exit.task_runs;
	evidence->exits[evidence->exit_of[exit.rank] - 1] = exit;
	evidence->is_cancelled |= exit.signalled && exit.status != NO_STATUS &&
				  WIFSIGNALED(exit.status) && WTERMSIG(exit.status) == SIGKILL;
}

/* A wait is reported again when it breaks. */
static void add_wait(struct evidence *evidence, const struct fact *fact, uint64_t now_ms)
{
	struct known_wait *wait = NEW(struct known_wait, .node = fact->node, .name = fact->wait,
				      .ranks = rank_set_copy(&fact->ranks), .since_ms = now_ms);

	forget_waits(evidence, fact->node, &fact->wait.id);
	TAILQ_INSERT_TAIL(&evidence->waits, wait, by_age);
	LIST_INSERT_HEAD(&evidence->nodes[fact->node].waits, wait, on_node);
}

static int compare_groups(const void *a, const void *b)
{
	const struct wait_name *left = a, *right = b;

	return memcmp(&left->group, &right->group, sizeof(left->group));
}

/* For each group the tree has a name, whose generation is the most that any node has ended. */
static void add_fences_done(struct evidence *evidence, const struct wait_name *done)
{
	struct wait_name *const *known = tfind(done, &evidence->fences_done, compare_groups);

	if (!known)
		must(tsearch(must_copy(done, sizeof(*done)), &evidence->fences_done,
			     compare_groups));
	else if (done->generation > (*known)->generation)
		(*known)->generation = done->generation;
}

bool evidence_fence_ended(const struct evidence *evidence, const struct wait_name *fence)
{
	struct wait_name *const *known = tfind(fence, &evidence->fences_done, compare_groups);

	return fence->kind == WAIT_FENCE && known && (*known)->generation > fence->generation;
}

static void add_failed_link(struct evidence *evidence, const struct fact *fact)
{
	const size_t size = strlen(fact->why) + 1;
	struct failed_link *link = must(malloc(sizeof(*link) + size));

	*link = (struct failed_link){ .from = fact->node, .to = fact->subject };
	memcpy(link->why, fact->why, size);
	STAILQ_INSERT_TAIL(&evidence->failed_links, link, by_age);
}

bool evidence_needs_node(const struct evidence *evidence, const struct known_wait *wait,
			 dconn_node node)
{
	const struct rank_list local = layout_ranks_on(evidence->layout, node);

	for (uint32_t i = 0; i < local.count; i++)
		if (rank_set_has(&wait->ranks, local.ranks[i]))
			return true;
	return false;
}

/* A node has finished, and its last message has still not come. A relayed link never says so. */
static void add_silence(struct evidence *evidence, const struct fact *fact)
{
	struct known_wait *wait;

	if (fact->silent_ms >= fact->limit_ms && evidence_tasks_ended(evidence, fact->subject))
		LIST_FOREACH(wait, &evidence->nodes[fact->node].waits, on_node)
			wait->name.is_broken |= wait->name.kind == WAIT_FENCE &&
						evidence_needs_node(evidence, wait, fact->subject);
}

void evidence_add(struct evidence *evidence, const struct fact *fact, uint64_t now_ms)
{
	struct known_node *node = fact->node == NO_NODE ? NULL : &evidence->nodes[fact->node];

	if (!node || node->state == NODE_LOST)
		return;
	if (fact->kind == FACT_ALIVE || fact->kind == FACT_CLOSED) {
		node->state = fact->kind == FACT_ALIVE ? NODE_UP : NODE_CLOSED;
		node->exits_when_heard = evidence->exit_count;
	} else if (fact->kind == FACT_PROGRESS) {
		node->progress = fact->progress;
		evidence->protocol = fact->progress.protocol;
		if (!node->progress.active)
			forget_waits(evidence, fact->node, NULL);
	} else if (fact->kind == FACT_EXIT) {
		if (evidence->layout->node_of[fact->exit.rank] == fact->node)
			add_exit(evidence, fact->exit);
	} else if (fact->kind == FACT_WAIT) {
		add_wait(evidence, fact, now_ms);
	} else if (fact->kind == FACT_WAIT_OVER) {
		forget_waits(evidence, fact->node, &fact->wait.id);
	} else if (fact->kind == FACT_FENCES_DONE) {
		add_fences_done(evidence, &fact->wait);
	} else if (fact->kind == FACT_UNREACHABLE) {
		add_failed_link(evidence, fact);
	} else if (fact->kind == FACT_SILENCE) {
		add_silence(evidence, fact);
	}
}

void evidence_give_up(struct evidence *evidence, bool is_node, uint32_t id)
{
	const struct rank_list lost =
		is_node ? layout_ranks_on(evidence->layout, id) : (struct rank_list){ &id, 1 };

	if (is_node) {
		evidence->nodes[id].state = NODE_LOST;
		forget_waits(evidence, id, NULL);
	} else {
		evidence->is_cancelled = false; /* the kill was meant for some nodes only */
	}
	for (uint32_t i = 0; i < lost.count; i++) {
		evidence->is_given_up[lost.ranks[i]] = true;
		if (!evidence->exit_of[lost.ranks[i]])
			add_exit(evidence, (struct rank_exit){ lost.ranks[i], RANK_LOST, NO_STATUS,
							       .task_runs = true });
	}
}

bool evidence_ranks_ended(const struct evidence *evidence, dconn_node node)
{
	return evidence->nodes[node].ended_ranks == layout_ranks_on(evidence->layout, node).count;
}

bool evidence_tasks_ended(const struct evidence *evidence, dconn_node node)
{
	return evidence->nodes[node].ended_tasks == layout_ranks_on(evidence->layout, node).count;
}

bool evidence_has_listener(const struct evidence *evidence)
{
	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		if (evidence->nodes[node].progress.is_listening &&
		    !evidence_ranks_ended(evidence, node))
			return true;
	return false;
}

int evidence_highest_exit_code(const struct evidence *evidence)
{
	int highest = 0;

	for (uint32_t i = 0; i < evidence->exit_count; i++) {
		const int status = evidence->exits[i].status;

		if (status != NO_STATUS && exit_code_of(status) > highest)
			highest = exit_code_of(status);
	}
	return highest;
}
