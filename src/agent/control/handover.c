#include "agent/control/handover.h"

#include <fcntl.h>
#include <unistd.h>

#include "agent/core/mesh.h"
#include "agent/core/ranks.h"
#include "agent/core/uplink.h"
#include "agent/data/kvs.h"
#include "util/io.h"

struct handover {
	struct agent *agent;
	bool is_final;
	void (*done)(void *context);
	void *context;
};

/* The wait for the mesh, which two callbacks share. The first to come takes the handover. */
struct joining {
	struct handover *handover;
};

static void write_data(struct agent *agent, struct writer *file)
{
	const struct rank_list local = job_local_ranks(&agent->job);

	for (uint32_t i = 0; i < local.count; i++) {
		const uint32_t version = kvs_committed_version(agent, local.ranks[i]);
		struct writer record = { 0 };

		if (!version)
			continue;
		kvs_export(agent, local.ranks[i], &record);
		write_u32(file, local.ranks[i]);
		write_u32(file, version);
		write_bytes(file, must_write(&record));
		writer_free(&record);
	}
}

/* It is appended, so that the last one stays whole if we are killed meanwhile. */
static void write_file(void *argument)
{
	struct handover *handover = argument;
	struct agent *agent = handover->agent;
	struct note note = { NOTE_HANDOVER, .handover = { .limit_ms = agent_lost_after_ms(agent),
							  .is_final = handover->is_final } };
	const off_t offset = lseek(agent->handover_fd, 0, SEEK_END);
	struct writer file = { 0 };

	if (ranks_progress(agent).started)
		uplink_export(agent, &file);
	note.handover.offset = (uint64_t)offset;
	note.handover.messages_size = writer_size(&file);
	write_data(agent, &file);
	note.handover.data_size = writer_size(&file) - note.handover.messages_size;
	if (write_all(agent->handover_fd, must_write(&file))) {
		agent->host->tell_monitor(agent, &note);
		if (!handover->is_final) /* by then the monitor may be reading the last one */
			fallocate(agent->handover_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
				  offset);
	}
	writer_free(&file);
	handover->done(handover->context);
	free(handover);
}

/* It is posted after the messages that libdconn has given to the sideband. */
static void on_flushed(void *context, dconn_status status)
{
	struct handover *handover = context;

	agent_post(handover->agent, write_file, handover, 0);
}

static void flush_peers(void *argument)
{
	struct handover *handover = argument;
	struct dconn *dc = mesh_if_open(handover->agent);
	const unsigned wait_ms = handover->is_final ? LIMIT_LEAVE_MS : LIMIT_FINALIZE_MS;
	const dconn_status status =
		dc ? dconn_hand_over(dc, wait_ms, on_flushed, handover) : DCONN_EUNREACH;

	if (status == DCONN_EBUSY)
		agent_post(handover->agent, flush_peers, handover, LIMIT_FULL_QUEUE_MS);
	else if (status != DCONN_OK)
		on_flushed(handover, status);
}

static void stop_joining(void *argument)
{
	struct joining *joining = argument;
	struct handover *handover = joining->handover;

	joining->handover = NULL;
	if (handover)
		flush_peers(handover);
	else
		free(joining);
}

/* A rank waits a moment for the join, or the launcher could exit before it has our messages. */
void handover_make(struct agent *agent, bool is_final, void (*done)(void *context), void *context)
{
	struct handover *handover = NEW(struct handover, agent, is_final, done, context);
	struct joining *joining;

	if (is_final || mesh_if_open(agent)) {
		flush_peers(handover);
		return;
	}
	joining = NEW(struct joining, handover);
	mesh_defer(agent, stop_joining, joining);
	agent_post(agent, stop_joining, joining, LIMIT_FINALIZE_MS);
}
