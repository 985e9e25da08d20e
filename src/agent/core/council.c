#include "agent/core/council.h"

#include <stdlib.h>

#include <dconn/log.h>

#include "agent/core/agent.h"
#include "agent/core/mesh.h"
#include "agent/core/uplink.h"

#define ROUND_MS 50
/* When the log is full, or cannot be had at all, the head decides. */
#define CAPACITY 256

static struct {
	struct dconn_log *log;
	struct docket docket;
	uint32_t proposed; /* the view that we have appended as leader; 0 for none */
} council = { .docket.open = TAILQ_HEAD_INITIALIZER(council.docket.open) };

static void propose(void)
{
	struct writer entry = { 0 };
	struct decision decision;
	struct bytes bytes;

	if (!council.log || !docket_draft(&council.docket, &decision) ||
	    decision.view == council.proposed)
		return;
	decision_write(&decision, &entry);
	bytes = must_write(&entry);
	if (dconn_log_append(council.log, bytes.data, bytes.size, NULL, NULL) == DCONN_OK)
		council.proposed = decision.view;
	writer_free(&entry);
}

static void propose_anew(void *unused)
{
	council.proposed = 0;
	propose();
}

static void on_leader(void *context, dconn_node leader)
{
	agent_post(propose_anew, NULL, 0);
}

/* Every member tells the head, since the leader may be the next to go. */
static void take_committed(void *argument)
{
	struct decision *decision = argument;
	struct writer body = { 0 };

	if (docket_apply(&council.docket, decision)) {
		decision_write(decision, &body);
		uplink_send(SIDEBAND_DECISION, &body);
		propose();
	}
	free(decision);
}

static void on_commit(void *context, uint64_t index, const void *data, size_t size)
{
	struct reader entry = reader_of((struct bytes){ data, size });
	struct decision *decision = must(malloc(sizeof(*decision)));

	decision_read(decision, &entry, &agent.job.layout);
	if (reader_done(&entry))
		agent_post(take_committed, decision, 0);
	else
		free(decision);
}

static void create_log(struct dconn *dc)
{
	static const char name[] = "council";
	const uint32_t count = council_size(agent.job.layout.node_count);
	dconn_node members[MAX_COUNCIL];

	for (dconn_node node = 0; node < count; node++)
		members[node] = node;
	dconn_log_create(dc, name, sizeof(name), members, count, CAPACITY, on_leader, on_commit,
			 NULL, &council.log);
}

void council_on_convene(bool convened)
{
	struct dconn *dc = mesh_if_open();

	if (convened && dc && !council.log)
		create_log(dc);
	if (council.log && convened)
		dconn_log_start(council.log, ROUND_MS);
	else if (council.log)
		dconn_log_stop(council.log);
}

void council_on_testimony(struct loss loss)
{
	if (docket_add(&council.docket, loss)) /* else the head decides */
		propose();
}

/* We may have committed it before its testimony came, or missed it while the log was stopped. */
void council_on_decision(const struct decision *decision)
{
	if (!docket_apply(&council.docket, decision))
		docket_strike(&council.docket, decision);
	propose();
}
