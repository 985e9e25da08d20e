#include "status/answer.h"

#include <sys/wait.h>

#include "status/culprits.h"
#include "util/must.h"
#include "util/text.h"

/* A group, or a part of one, with what decides its place in the list. */
struct row {
	const struct status_group *group;
	struct rank_set ranks; /* its own */
	uint32_t size;
	bool is_culprit;
};

static void add_exit(struct status *status, const struct evidence *evidence,
		     const struct rank_exit *exit)
{
	const char *protocol = protocol_name(evidence->protocol);
	char text[128] = "ended";

	if (exit->status != NO_STATUS && WIFSIGNALED(exit->status))
		text_format(text, sizeof(text), "killed by signal %d (%s)", WTERMSIG(exit->status),
			    strsignal(WTERMSIG(exit->status)));
	else if (exit->status != NO_STATUS)
		text_format(text, sizeof(text), "exited with status %d", WEXITSTATUS(exit->status));
	if (exit->phase == RANK_ACTIVE || exit->phase == RANK_LOST)
		text_append(text, sizeof(text), " without %s_Finalize", protocol);
	if (exit->status == NO_STATUS &&
	    evidence->nodes[evidence->layout->node_of[exit->rank]].state == NODE_LOST)
		text_format(text, sizeof(text), "lost with its node");
	status_add_rank(status, evidence->is_given_up[exit->rank] ? STATUS_LOST : STATUS_ENDED,
			text, exit->rank);
}

static void add_exits(struct status *status, const struct evidence *evidence)
{
	struct rank_set ended = { 0 };

	for (uint32_t rank = 0; rank < evidence->layout->rank_count; rank++)
		if (evidence_exit_of(evidence, rank))
			ranges_append_one(&ended, rank);
	FOR_EACH_GROUP(group, status)
		if (group->kind != STATUS_BACKEND)
			ranges_remove(&group->ranks, &ended);
	for (uint32_t i = 0; i < evidence->exit_count; i++)
		add_exit(status, evidence, &evidence->exits[i]);
	rank_set_free(&ended);
}

/* A node's agent ends with its last task, and the news of that may still be on its way. */
static void add_silent_node(struct status *status, const struct evidence *evidence, dconn_node node)
{
	const struct known_node *known = &evidence->nodes[node];
	const struct rank_list local = layout_ranks_on(evidence->layout, node);
	const char *text = "no answer from the node";
	enum status_kind kind = STATUS_SILENT;

	if (known->state == NODE_UNHEARD)
		text = "the node has not joined the step";
	if (known->state == NODE_CLOSED) {
		kind = known->progress.active ? STATUS_SILENT : STATUS_ENDED;
		text = known->progress.active ? "the node's agent has ended" : "ended";
	}
	for (uint32_t i = 0; i < local.count; i++)
		if (!evidence_exit_of(evidence, local.ranks[i]))
			status_add_rank(status, kind, text, local.ranks[i]);
}

static void add_missing_stacks(struct status *status)
{
	struct status_group missing = { STATUS_NO_STACK, .text = "no answer in time" };

	FOR_EACH_GROUP(group, status)
		if (group->kind > STATUS_SILENT && group->kind < STATUS_ENDED)
			ranges_append(&missing.ranks, &group->ranks);
	ranges_sort(&missing.ranks);
	FOR_EACH_GROUP(group, status)
		if (group->kind == STATUS_STACK || group->kind == STATUS_NO_STACK)
			ranges_remove(&missing.ranks, &group->ranks);
	status_add(status, &missing);
	rank_set_free(&missing.ranks);
}

static void complete(struct status *status, const struct evidence *evidence, bool wants_stacks)
{
	if (wants_stacks) {
		add_missing_stacks(status);
		status_sort(status);
	}
	add_exits(status, evidence);
	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		if (!rank_set_has(&status->nodes, node))
			add_silent_node(status, evidence, node);
	status_sort(status);
}

/* Takes the text, which may be the job's and hold any bytes. */
static json_t *string_of(char *text)
{
	json_t *string;

	text_blank_controls(must(text));
	string = json_string(text);
	for (char *c = text; !string && *c; c++) /* it is not UTF-8 */
		if ((unsigned char)*c >= 0x80)
			*c = '?';
	string = must(string ? string : json_string(text));
	free(text);
	return string;
}

static json_t *describe_ranks(const struct rank_set *ranks, const struct layout *layout)
{
	struct rank_set nodes = ranges_nodes_of(ranks, layout);
	json_t *object = json_pack("{so si so si}", "ranks", string_of(rank_set_text(ranks)),
				   "rank_count", (int)rank_set_size(ranks), "nodes",
				   string_of(ranges_host_text(&nodes, layout)), "node_count",
				   (int)rank_set_size(&nodes));

	rank_set_free(&nodes);
	return must(object);
}

static void add_state(json_t *object, const struct status_group *group)
{
	static const char *const names[STATUS_STATES] = {
		[STATUS_SILENT] = "silent",     [STATUS_STOPPED] = "stopped",
		[STATUS_STARTING] = "starting", [STATUS_WAITING] = "waiting",
		[STATUS_RUNNING] = "running",   [STATUS_FINALIZED] = "finalized",
		[STATUS_ENDED] = "ended",       [STATUS_LOST] = "lost",
	};
	struct rank_set missed = culprits_missed_by(group);

	json_object_set_new(object, "state", json_string(names[group->kind]));
	json_object_set_new(object, "text",
			    string_of(strdup(group->text[0] ? group->text : names[group->kind])));
	if (group->kind == STATUS_STARTING || group->kind == STATUS_WAITING)
		json_object_set_new(object, "seconds", json_integer(group->longest_ms / 1000));
	if (missed.run_count)
		json_object_set_new(object, "waits_for", string_of(rank_set_text(&missed)));
	rank_set_free(&missed);
}

static void add_stack(json_t *object, const struct status_group *group)
{
	const char *line = strchrnul(group->text, '\n');
	json_t *frames;

	if (group->kind == STATUS_NO_STACK || !group->text[0]) {
		json_object_set_new(
			object, "error",
			string_of(strdup(group->text[0] ? group->text
							: "too many different stacks")));
		return;
	}
	json_object_set_new(object, "program",
			    string_of(strndup(group->text, (size_t)(line - group->text))));
	frames = must(json_array());
	for (; *line; line = strchrnul(line + 1, '\n'))
		json_array_append_new(frames,
				      string_of(strndup(line + 1, strcspn(line + 1, "\n"))));
	json_object_set_new(object, "frames", frames);
}

/* The culprits first, and then the small groups, since those differ from the rest. */
static int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->is_culprit != right->is_culprit)
		return right->is_culprit - left->is_culprit;
	if (left->size != right->size)
		return compare_u32(&left->size, &right->size);
	return compare_u32(&left->ranks.runs->first, &right->ranks.runs->first);
}

static void add_row(json_t *answer, struct row row, const struct layout *layout)
{
	json_t *object = describe_ranks(&row.ranks, layout);
	const char *list = "stacks";

	if (row.group->kind == STATUS_BACKEND) {
		list = "backends";
		json_object_del(object, "ranks");
		json_object_del(object, "rank_count");
		json_object_set_new(object, "name", string_of(strdup(row.group->text)));
	} else {
		json_object_set_new(object, "has_culprit", json_boolean(row.is_culprit));
	}
	if (row.group->kind < STATUS_STATES) {
		list = "states";
		add_state(object, row.group);
	} else if (row.group->kind != STATUS_BACKEND) {
		add_stack(object, row.group);
	}
	json_array_append_new(json_object_get(answer, list), object);
}

/* Takes the ranks. Returns the number of rows that this has made: 1, or 0 if there are none. */
static size_t make_row(struct row *row, const struct status_group *group, struct rank_set ranks,
		       const struct rank_set *culprits)
{
	*row = (struct row){ group, ranks, rank_set_size(&ranks),
			     ranges_overlap(&ranks, culprits) };
	if (!row->size)
		rank_set_free(&row->ranks);
	return row->size > 0;
}

/* The culprits in a state get a row of their own. */
static void add_rows(json_t *answer, const struct status *status, const struct rank_set *culprits,
		     const struct layout *layout)
{
	struct row *rows = must(calloc(2 * status->group_count + 1, sizeof(*rows)));
	size_t count = 0;

	FOR_EACH_GROUP(group, status) {
		struct rank_set first = rank_set_copy(&group->ranks), rest = { 0 };

		if (group->kind < STATUS_STATES) {
			rest = rank_set_copy(&group->ranks);
			ranges_remove(&rest, culprits);
			ranges_remove(&first, &rest);
		}
		count += make_row(&rows[count], group, first, culprits);
		count += make_row(&rows[count], group, rest, culprits);
	}
	qsort(rows, count, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < count; i++) {
		add_row(answer, rows[i], layout);
		rank_set_free(&rows[i].ranks);
	}
	free(rows);
}

json_t *answer_create(const char *step_name, struct status *status, const struct evidence *evidence,
		      bool wants_stacks)
{
	const struct layout *layout = evidence->layout;
	struct culprits culprits;
	json_t *answer;

	complete(status, evidence, wants_stacks);
	culprits = culprits_find(status, layout);
	answer = must(json_pack("{ss si si so so s[] s[] s[]}", "step", step_name, "rank_count",
				(int)layout->rank_count, "node_count", (int)layout->node_count,
				"summary", string_of(strdup(culprits.summary)), "culprits",
				culprits.ranks.run_count ? describe_ranks(&culprits.ranks, layout)
							 : json_null(),
				"states", "backends", "stacks"));
	add_rows(answer, status, &culprits.ranks, layout);
	rank_set_free(&culprits.ranks);
	return answer;
}
