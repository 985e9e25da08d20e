/*
 * Candidates append, stop and start through the faults, while one ledger takes down every commit.
 *
 * A node that is named leader has all that was committed before, so each entry that it takes has
 * one place in the log. If that place goes to another entry, the leader was deposed, and the entry
 * must be committed nowhere. Once faults stop, a majority must agree on the lowest of them as the
 * leader, commit one more entry, and each have the whole log.
 */
#include <inttypes.h>

#include <dconn/log.h>

#include "arena.h"
#include "faults.h"
#include "launcher.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "util/wire.h"
#include "workloads/workload.h"

#define MOST_ENTRIES 320
/* Of those, for the time after the faults. */
#define SPARE_ENTRIES 64
#define STEPS 40
#define LOG_PATIENCE (120 * SECOND)

/* Its bytes are its number in `ledger.entries`, and a pattern. */
struct entry {
	struct call call;
	struct candidate *author;
	size_t size;
	uint64_t index;
};

struct candidate {
	struct node *node;
	struct dconn_log *log;
	struct thread *thread;
	bool is_running;
	dconn_node leader;
	uint64_t commit_count;
	uint64_t next_index; /* while it leads */
	unsigned open_appends;
};

static struct ledger {
	struct members list;
	struct candidate candidates[DCONN_MAX_CANDIDATES];
	uint32_t capacity;
	unsigned stop_odds; /* one step in so many stops the log */
	struct entry entries[MOST_ENTRIES];
	uint32_t entry_count;
	const struct entry *committed[MOST_ENTRIES];
	uint64_t commit_count; /* one more than the highest index that is known to be committed */
	dconn_node latest_leader;

	bool holds_news, has_committed_in_calm, is_settled;
	struct task review;
} * ledger;

static unsigned number_of(const struct entry *entry)
{
	return (unsigned)(entry - ledger->entries);
}

static void note_commit(const struct candidate *witness, uint64_t index, const struct entry *entry)
{
	const struct entry *earlier = ledger->committed[index];

	CHECK(!earlier || earlier == entry,
	      "n%u commits entry %u of n%u at index %" PRIu64
	      ", where entry %u of n%u was committed",
	      witness->node->id, number_of(entry), entry->author->node->id, index,
	      number_of(earlier), earlier->author->node->id);
	CHECK(entry->index == index,
	      "n%u commits entry %u at index %" PRIu64
	      ", but n%u took it as the leader of %" PRIu64,
	      witness->node->id, number_of(entry), index, entry->author->node->id, entry->index);
	tallies[TALLY_COMMITS] += !earlier;
	ledger->committed[index] = entry;
	if (index >= ledger->commit_count)
		ledger->commit_count = index + 1;
}

static const struct entry *recognize(const uint8_t *data, size_t size)
{
	const uint32_t number = size >= sizeof(number) ? load_u32(data) : UINT32_MAX;

	if (number < ledger->entry_count && size == ledger->entries[number].size &&
	    pattern_matches(number, data + sizeof(number), size - sizeof(number)))
		return &ledger->entries[number];
	return NULL;
}

static void on_commit(void *context, uint64_t index, const void *data, size_t size)
{
	struct candidate *candidate = context;
	const dconn_node id = candidate->node->id;
	const struct entry *entry = recognize(data, size);

	CHECK(candidate->is_running, "n%u has a commit while it is stopped", id);
	CHECK(entry, "n%u commits at index %" PRIu64 " what no leader took", id, index);
	TRACE("n%u commits entry %u at index %" PRIu64, id, number_of(entry), index);
	CHECK(index == candidate->commit_count && index < ledger->capacity,
	      "n%u commits index %" PRIu64 ", where %" PRIu64 " was next", id, index,
	      candidate->commit_count);
	candidate->commit_count++;
	note_commit(candidate, index, entry);
}

static void try_append(struct candidate *candidate);

static bool has_entries_to_spend(void)
{
	return now() < scene.calm && ledger->entry_count < MOST_ENTRIES - SPARE_ENTRIES;
}

static void on_appended(void *context, dconn_status status)
{
	struct entry *entry = context;
	struct candidate *author = entry->author;

	TRACE("n%u's append of entry %u ends: %s", author->node->id, number_of(entry),
	      dconn_status_text(status));
	call_end(&entry->call, status);
	author->open_appends--;
	if (status == DCONN_OK) {
		note_commit(author, entry->index, entry);
		ledger->has_committed_in_calm |= now() > scene.calm;
		faults_tempt(author->node);
		if (!author->open_appends && has_entries_to_spend() && !random_one_in(3))
			try_append(author);
		return;
	}
	CHECK(status == DCONN_EDEPOSED || status == DCONN_ECANCELED, "an append of n%u ended: %s",
	      author->node->id, dconn_status_text(status));
	tallies[TALLY_DEPOSED_APPENDS] += status == DCONN_EDEPOSED;
}

static dconn_status append(struct candidate *candidate)
{
	const uint32_t number = ledger->entry_count;
	struct entry *entry = &ledger->entries[number];
	uint8_t data[DCONN_MAX_ENTRY];
	dconn_status status;

	*entry = (struct entry){ .author = candidate,
				 .size = random_magnitude(sizeof(number), DCONN_MAX_ENTRY),
				 .index = candidate->next_index };
	store_u32(data, number);
	pattern_fill(number, data + sizeof(number), entry->size - sizeof(number));
	status = dconn_log_append(candidate->log, data, entry->size, on_appended, entry);
	if (status != DCONN_OK)
		return status;
	TRACE("n%u appends entry %u, for index %" PRIu64, candidate->node->id, number,
	      entry->index);
	call_begin(&entry->call);
	ledger->entry_count++;
	candidate->next_index++;
	candidate->open_appends++;
	faults_tempt(candidate->node);
	return status;
}

static void try_append(struct candidate *candidate)
{
	const dconn_node id = candidate->node->id;
	const dconn_status status = append(candidate);

	CHECK(status != DCONN_OK || (candidate->leader == id && candidate->is_running),
	      "n%u takes an append, though it was not named leader", id);
	CHECK(status == DCONN_OK || status == DCONN_ENOTLEADER ||
		      (status == DCONN_ELOGFULL && candidate->next_index >= ledger->capacity),
	      "n%u refuses an append: %s", id, dconn_status_text(status));
	tallies[TALLY_FULL_LOGS] += status == DCONN_ELOGFULL;
}

/* A leader may be about to lose its place, and should be appending when it does. */
static void rouse_leaders(void)
{
	for (uint32_t i = 0; i < ledger->list.count; i++)
		if (ledger->candidates[i].leader == ledger->list.ids[i] && now() < scene.calm)
			thread_wake(ledger->candidates[i].thread);
}

static void on_leader(void *context, dconn_node leader)
{
	struct candidate *candidate = context;
	const dconn_node id = candidate->node->id;

	TRACE("n%u names leader n%d, with %" PRIu64 " entries", id, (int)leader,
	      candidate->commit_count);
	CHECK(candidate->is_running, "n%u names a leader while it is stopped", id);
	candidate->leader = leader;
	rouse_leaders();
	if (leader != id)
		return;
	candidate->next_index = candidate->commit_count;
	tallies[TALLY_LEADER_CHANGES] +=
		ledger->latest_leader != id && ledger->latest_leader != DCONN_NO_LEADER;
	ledger->latest_leader = id;
	faults_tempt(candidate->node);
	if (has_entries_to_spend() && random_one_in(2))
		try_append(candidate);
}

static void start_log(struct candidate *candidate)
{
	TRACE("n%u starts its log", candidate->node->id);
	running_thread->awaited = "its log to start";
	candidate->is_running = true;
	CHECK_OK(dconn_log_start(candidate->log, scene_round_ms()));
}

static void stop_log(struct candidate *candidate)
{
	TRACE("n%u stops its log", candidate->node->id);
	running_thread->awaited = "its log to stop";
	CHECK_OK(dconn_log_stop(candidate->log));
	candidate->is_running = false;
	candidate->leader = DCONN_NO_LEADER;
}

static void take_step(struct candidate *candidate)
{
	if (random_one_in(ledger->stop_odds)) {
		stop_log(candidate);
		tallies[TALLY_LOG_STOPS]++;
		program_dawdle(16);
		start_log(candidate);
	}
	while (has_entries_to_spend() && !random_one_in(2))
		try_append(candidate);
}

/* Until it has a commit to show, or the log has no room for one. */
static bool needs_last_entry(void)
{
	return !ledger->has_committed_in_calm && ledger->commit_count < ledger->capacity;
}

static void run_candidate(void *argument)
{
	struct candidate *candidate = argument;

	CHECK_OK(dconn_log_create(candidate->node->dc, "ledger", sizeof("ledger"), ledger->list.ids,
				  ledger->list.count, ledger->capacity, on_leader, on_commit,
				  candidate, &candidate->log));
	program_dawdle(STEPS);
	start_log(candidate);
	while (now() < scene.calm) {
		take_step(candidate);
		program_dawdle(STEPS);
	}
	while (!ledger->is_settled) {
		if (needs_last_entry() && !candidate->open_appends &&
		    ledger->entry_count < MOST_ENTRIES)
			try_append(candidate);
		program_sleep_until(now() + scene.round, "the log to settle");
	}
	stop_log(candidate);
	if (random_one_in(2))
		dconn_log_destroy(candidate->log);
}

/* NULL if the survivors agree, and else what is amiss. */
static const char *disagreement(struct members alive)
{
	for (uint32_t i = 0; i < ledger->list.count; i++) {
		const struct candidate *candidate = &ledger->candidates[i];

		if (!node_is_alive(candidate->node))
			continue;
		if (candidate->leader != alive.ids[0])
			return "a survivor does not follow the lowest of them";
		if (candidate->commit_count != ledger->commit_count)
			return "a survivor lacks a committed entry";
		if (candidate->open_appends)
			return "an append has not ended";
	}
	return needs_last_entry() ? "nothing more is committed" : NULL;
}

static void review(struct task *task)
{
	const struct members alive = members_alive(ledger->list);
	const bool must_agree = 2 * alive.count > ledger->list.count &&
				!members_have_pair(alive, nodes_may_stay_apart);
	const char *amiss = must_agree ? disagreement(alive) : NULL;

	CHECK(!amiss || now() < scene.calm + LOG_PATIENCE, "%s, long after the last fault", amiss);
	if (amiss) {
		agenda_add(task, now() + scene.round);
		return;
	}
	tallies[TALLY_AGREEMENTS] += must_agree;
	ledger->is_settled = true;
	if (ledger->holds_news)
		launcher_release();
}

static uint32_t choose_count(void)
{
	if (random_one_in(16))
		return 1 + random_below(DCONN_MAX_CANDIDATES);
	return random_one_in(3) ? 4 + random_below(2) : 3;
}

static void start(void)
{
	ledger = arena_allocate(1, sizeof(*ledger));
	ledger->list = scene_random_members(choose_count());
	ledger->capacity = random_one_in(8) ? 1 + random_below(16) : MOST_ENTRIES;
	ledger->stop_odds = random_one_in(3) ? STEPS / 2 : UINT32_MAX;
	ledger->latest_leader = DCONN_NO_LEADER;
	ledger->holds_news = random_one_in(2);
	if (ledger->holds_news)
		launcher_hold();
	for (uint32_t i = 0; i < ledger->list.count; i++) {
		struct candidate *candidate = &ledger->candidates[i];

		candidate->node = &scene.nodes[ledger->list.ids[i]];
		candidate->leader = DCONN_NO_LEADER;
		candidate->thread = thread_create(candidate->node, run_candidate, candidate);
	}
	ledger->review.run = review;
	agenda_add(&ledger->review, scene.calm);
}

const struct workload log_workload = { .start = start };
