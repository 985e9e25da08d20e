#include "status/culprits.h"

#include "config/limits.h"
#include "util/macros.h"
#include "util/must.h"
#include "util/text.h"

#define LIST_WIDTH 30
#define KIND(kind) (1U << (kind))

struct search {
	const struct status *status;
	const struct layout *layout;
	struct culprits found;
};

/* The caller frees them. */
static struct rank_set ranks_in(const struct status *status, unsigned kinds)
{
	struct rank_set ranks = { 0 };

	FOR_EACH_GROUP(group, status)
		if (KIND(group->kind) & kinds)
			ranges_append(&ranks, &group->ranks);
	ranges_sort(&ranks);
	return ranks;
}

static uint32_t count_in(const struct status *status, unsigned kinds)
{
	uint32_t count = 0;

	FOR_EACH_GROUP(group, status)
		if (KIND(group->kind) & kinds)
			count += rank_set_size(&group->ranks);
	return count;
}

/* Of the groups of those kinds that have one of the ranks. NULL for `ranks` is any. */
static const struct status_group *largest(const struct status *status, unsigned kinds,
					  const struct rank_set *ranks)
{
	const struct status_group *best = NULL;

	FOR_EACH_GROUP(group, status)
		if ((KIND(group->kind) & kinds) && group->text[0] &&
		    (!ranks || ranges_overlap(&group->ranks, ranks)) &&
		    (!best || rank_set_size(&group->ranks) > rank_set_size(&best->ranks)))
			best = group;
	return best;
}

static bool contains(const struct rank_set *whole, const struct rank_set *part)
{
	struct rank_set rest = rank_set_copy(part);
	bool is_contained;

	ranges_remove(&rest, whole);
	is_contained = !rest.run_count;
	rank_set_free(&rest);
	return is_contained;
}

static const char *plural(uint32_t count)
{
	return count == 1 ? "" : "s";
}

#define SAY(search, ...) \
	text_append((search)->found.summary, sizeof((search)->found.summary), __VA_ARGS__)

/* A stack's innermost frame is its second line. */
static void say_frame(struct search *search, const struct status_group *stack)
{
	const char *frame = strchrnul(stack->text, '\n');

	frame += *frame != '\0';
	SAY(search, "in %.*s", (int)strcspn(frame, "\n"), frame);
}

/* Takes the ranks, and begins the summary: "rank 5 on n6: running, in MPI_Recv". */
static void blame(struct search *search, struct rank_set ranks)
{
	const struct status_group *state = largest(search->status, KIND(STATUS_STATES) - 1, &ranks);
	const struct status_group *stack = largest(search->status, KIND(STATUS_STACK), &ranks);
	struct rank_set nodes = ranges_nodes_of(&ranks, search->layout);
	char *rank_text = rank_set_text(&ranks),
	     *host_text = ranges_host_text(&nodes, search->layout);

	search->found.ranks = ranks;
	SAY(search, "rank%s %s on %s", plural(rank_set_size(&ranks)),
	    ranges_shorten(rank_text, LIST_WIDTH).text, ranges_shorten(host_text, LIST_WIDTH).text);
	if (state && contains(&state->ranks, &ranks))
		SAY(search, ": %s", state->text);
	if (stack && contains(&stack->ranks, &ranks)) {
		SAY(search, ", ");
		say_frame(search, stack);
	}
	free(rank_text);
	free(host_text);
	rank_set_free(&nodes);
}

struct rank_set culprits_missed_by(const struct status_group *group)
{
	struct rank_set missed = rank_set_copy(&group->needs);

	ranges_remove(&missed, &group->ranks);
	return missed;
}

/* A healthy step's calls are brief. */
static bool has_lasted(const struct status_group *group)
{
	return group->kind == STATUS_WAITING && group->longest_ms >= LIMIT_REPORT_WAIT_MS;
}

/* These four are the rules, in their order. Each returns whether it has found culprits. */

static bool find_halted(struct search *search)
{
	const unsigned kinds = KIND(STATUS_SILENT) | KIND(STATUS_STOPPED);

	if (!count_in(search->status, kinds))
		return false;
	blame(search, ranks_in(search->status, kinds));
	if (!largest(search->status, KIND(STATUS_STOPPED), NULL))
		SAY(search, ". Is the node down or cut off, or its dconn-agent stopped?");
	return true;
}

/* Ranks that a call needs, and that wait for nothing themselves. */
static struct rank_set awaited_ranks(const struct status *status)
{
	struct rank_set excused = ranks_in(status, KIND(STATUS_WAITING) | KIND(STATUS_LOST));
	struct rank_set awaited = { 0 };

	FOR_EACH_GROUP(group, status)
		if (has_lasted(group))
			ranges_append(&awaited, &group->needs);
	ranges_sort(&awaited);
	ranges_remove(&awaited, &excused);
	rank_set_free(&excused);
	return awaited;
}

/* If a few ranks wait for many that run on, it is the few that have gone another way. */
static bool find_awaited(struct search *search)
{
	const uint32_t waiting = count_in(search->status, KIND(STATUS_WAITING));
	struct rank_set running = ranks_in(search->status, KIND(STATUS_RUNNING));
	struct rank_set awaited = awaited_ranks(search->status);
	const uint32_t count = rank_set_size(&awaited);

	if (count > waiting && contains(&running, &awaited)) {
		blame(search, ranks_in(search->status, KIND(STATUS_WAITING)));
		SAY(search, ", waiting for %u ranks that run on", count);
		if (count + waiting == search->layout->rank_count &&
		    !count_in(search->status, KIND(STATUS_STACK)))
			SAY(search, ". MPI_Finalize waits like this: --stacks shows the call.");
	} else if (count) {
		blame(search, rank_set_copy(&awaited));
		SAY(search, ", holding up %u rank%s", waiting, plural(waiting));
	}
	rank_set_free(&awaited);
	rank_set_free(&running);
	return count > 0;
}

/* Those that are not in the largest group, if that has most of the ranks. */
static const struct status_group *blame_minority(struct search *search, unsigned kinds)
{
	const struct status_group *most = largest(search->status, kinds, NULL);
	const uint32_t count = count_in(search->status, kinds);
	struct rank_set others;

	if (!most || rank_set_size(&most->ranks) == count ||
	    2 * rank_set_size(&most->ranks) <= count)
		return NULL;
	others = ranks_in(search->status, kinds);
	ranges_remove(&others, &most->ranks);
	blame(search, others);
	SAY(search, ", unlike the %u ranks ", rank_set_size(&most->ranks));
	return most;
}

static bool find_other_state(struct search *search)
{
	unsigned kinds = KIND(STATUS_STARTING) | KIND(STATUS_RUNNING) | KIND(STATUS_FINALIZED) |
			 KIND(STATUS_ENDED);
	const struct status_group *most;

	FOR_EACH_GROUP(group, search->status)
		if (has_lasted(group))
			kinds |= KIND(STATUS_WAITING);
	most = blame_minority(search, kinds);
	if (most)
		SAY(search, "%s", most->text);
	return most != NULL;
}

static bool find_other_stack(struct search *search)
{
	const struct status_group *most = blame_minority(search, KIND(STATUS_STACK));

	if (most)
		say_frame(search, most);
	return most != NULL;
}

static void say_why_none(struct search *search)
{
	const struct status *status = search->status;
	const struct status_group *stack = largest(status, KIND(STATUS_STACK), NULL);
	const struct status_group *call = largest(status, KIND(STATUS_WAITING), NULL);
	const uint32_t all = search->layout->rank_count;

	if (stack && rank_set_size(&stack->ranks) == all) {
		SAY(search, "every rank is ");
		say_frame(search, stack);
	} else if (count_in(status, KIND(STATUS_STARTING) | KIND(STATUS_ENDED)) == all) {
		SAY(search, "no running task has called PMIx_Init or PMI_Init");
	} else if (call && has_lasted(call)) {
		SAY(search, "no rank stands out, and %u of %u wait in calls",
		    count_in(status, KIND(STATUS_WAITING)), all);
	} else if (count_in(status, KIND(STATUS_STACK) | KIND(STATUS_NO_STACK))) {
		SAY(search, "no rank stands out");
	} else {
		SAY(search, "no rank waits for PMIx or PMI. --stacks shows waits inside MPI.");
	}
}

struct culprits culprits_find(const struct status *status, const struct layout *layout)
{
	struct search search = { status, layout, { .summary = "" } };

	if (!find_halted(&search) && !find_awaited(&search) && !find_other_state(&search) &&
	    !find_other_stack(&search))
		say_why_none(&search);
	return search.found;
}
