#include "head/services/proctable.h"

#include <stdlib.h>

#include "head/spawn/job_table.h"
#include "head/state.h"
#include "rpc/process_row.h"

/* A debugger wants the other ranks even if one node hangs. */
#define PATIENCE_MS 5000

struct census {
	struct head *head;
	struct sender from;
	struct writer rows;
	uint32_t unfinished;
	struct census *of_node[]; /* each points here, so its place tells a reply's node */
};

static void finish_one(struct census *census)
{
	if (--census->unfinished)
		return;
	office_reply(census->head, census->from, POST_OK, &census->rows);
	free(census);
}

static void speak_for(struct census *census, dconn_node node, enum process_state state)
{
	const struct layout *layout = census->head->plan->layout;
	const struct rank_list ranks = layout_ranks_on(layout, node);

	for (uint32_t i = 0; i < ranks.count; i++)
		process_row_write(
			&(struct process_row){ ranks.ranks[i], state, layout->hosts[node], 0, "" },
			&census->rows);
}

static void on_rows(void *context, enum post_status status, struct reader *body)
{
	struct census **place = context, *census = *place;

	if (status == POST_OK)
		write_raw(&census->rows, body->rest.data, body->rest.size);
	else
		speak_for(census, (dconn_node)(place - census->of_node),
			  status == POST_UNREACHABLE ? PROCESS_ENDED : PROCESS_UNKNOWN);
	finish_one(census);
}

static void ask_nodes(struct census *census, const char *host)
{
	const struct layout *layout = census->head->plan->layout;

	for (dconn_node node = 0; node < layout->node_count; node++) {
		if (host[0] && strcmp(host, layout->hosts[node]) != 0)
			continue;
		census->unfinished++;
		census->of_node[node] = census;
		office_ask(census->head, (struct address){ POST_OWN_STEP, node }, POST_CENSUS, NULL,
			   PATIENCE_MS, on_rows, &census->of_node[node]);
	}
}

void census_serve(struct head *head, struct sender from, struct reader *body)
{
	const char *host = read_text(body);
	const size_t size =
		sizeof(struct census) + head->plan->layout->node_count * sizeof(struct census *);
	struct census *census = reader_done(body) ? malloc(size) : NULL;

	if (!census) {
		office_reply(head, from, reader_done(body) ? POST_NO_ROOM : POST_MALFORMED, NULL);
		return;
	}
	*census = (struct census){ .head = head, .from = from, .unfinished = 1 };
	ask_nodes(census, host);
	finish_one(census);
}

void census_serve_steps(struct head *head, struct sender from, struct reader *body)
{
	const struct member *member;
	struct writer steps = { 0 };

	LIST_FOREACH(member, &head->family.roster, in_roster)
		write_text(&steps, member->info.nspace);
	office_reply(head, from, POST_OK, &steps);
}
