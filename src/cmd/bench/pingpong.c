/*
 * Messages between the first rank and the last. The last only answers, from its message callback;
 * the ranks between them sleep.
 */
#include "cmd/bench/pingpong.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/bench/common/report.h"
#include "cmd/bench/common/samples.h"
#include "cmd/bench/common/team.h"
#include "cmd/bench/common/world.h"
#include "util/thread.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define SMALL_SIZE 8
#define WINDOW 16
#define HEAVY_SIZE (16 * MIB)
#define HEAVY_WINDOW 2
#define PAUSE_US 200 /* between pings beside bulk */

/* One peer's messages keep their order, so bulk that is to run beside pings needs its own node. */
enum node {
	PINGER,
	ANSWERER,
	BULK_SENDER,
};

/* The first byte of a message. */
enum kind {
	KIND_PING, /* is sent back */
	KIND_BULK, /* is dropped */
	KIND_MARK, /* is sent back, and so acknowledges all before it */
};

/* Round trips. The progress thread owns this from send_ping() until it posts `over`. */
static struct {
	uint8_t *ping;
	size_t size;
	bool paced; /* each round trip ends in a post */
	uint64_t sent_ns;
	struct samples samples;
	sem_t over;
} pings;

static sem_t acknowledged;

static void send_ping(struct dconn *dc)
{
	pings.sent_ns = clock_ns();
	world_check(dconn_send(dc, ANSWERER, pings.ping, pings.size), "send");
}

static void on_pong(struct dconn *dc, size_t size)
{
	samples_add(&pings.samples, pings.sent_ns, 2);
	if (size != pings.size)
		world_fail("%zu bytes came back for %zu", size, pings.size);
	if (pings.paced || samples_suffice(&pings.samples))
		sem_post(&pings.over);
	else
		send_ping(dc);
}

static void on_message(void *context, dconn_node from, const void *data, size_t size)
{
	const struct team_node *node = context;
	const uint8_t kind = size ? *(const uint8_t *)data : KIND_BULK;

	if (kind == KIND_BULK)
		return;
	if (node->id == ANSWERER)
		world_check(dconn_send(node->dc, from, data, size), "answer");
	else if (kind == KIND_PING)
		on_pong(node->dc, size);
	else
		sem_post(&acknowledged);
}

/* Runs round trips for the time of a row, and describes their one-way times. */
static json_t *measure_pings(const struct plan *plan, size_t size, bool paced)
{
	json_t *figures;

	pings.ping = memset(must(malloc(size)), KIND_PING, size);
	pings.size = size;
	pings.paced = paced;
	sem_init(&pings.over, 0, 0);
	samples_start(&pings.samples, plan);
	while (!samples_suffice(&pings.samples)) {
		if (paced)
			usleep(PAUSE_US);
		send_ping(team_instance(PINGER));
		world_await(&pings.over, 2 * plan->row_ms, "answer from the last rank");
	}
	figures = samples_describe(&pings.samples);
	samples_free(&pings.samples);
	sem_destroy(&pings.over);
	free(pings.ping);
	return figures;
}

static void await_acknowledgement(dconn_node sender)
{
	const uint8_t mark = KIND_MARK;

	world_check(dconn_send(team_instance(sender), ANSWERER, &mark, sizeof(mark)), "send");
	world_await(&acknowledged, 0, "answer from the last rank");
}

static void open_team(const struct team_plan *team)
{
	sem_init(&acknowledged, 0, 0);
	team_open(team);
}

static void close_team(void)
{
	team_close();
	sem_destroy(&acknowledged);
}

/* Runs `lead` on rank 0, once the link is up. */
static void with_pair(const struct plan *plan, void (*lead)(const struct plan *plan))
{
	const uint32_t ranks[] = { [PINGER] = 0, [ANSWERER] = world.size - 1 };
	const struct team_plan team = { .nodes = COUNT_OF(ranks),
					.ranks = ranks,
					.on_message = on_message };

	open_team(&team);
	if (world.rank == 0) {
		await_acknowledgement(PINGER);
		lead(plan);
	}
	close_team();
}

static void lead_latency(const struct plan *plan)
{
	static const size_t sizes[] = { SMALL_SIZE, 64, 512, 4 * KIB, 32 * KIB, 256 * KIB, MIB };

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		report_row(json_pack("{sI}", "bytes", (json_int_t)sizes[i]),
			   measure_pings(plan, sizes[i], false));
}

static void measure_latency(const struct plan *plan)
{
	with_pair(plan, lead_latency);
}

struct bulk {
	dconn_node sender;
	size_t size;
	unsigned window;
	bool copied;
	struct dconn_buffer *buffer;
};

static void bulk_fill(struct bulk *bulk)
{
	world_check(dconn_buffer_create(bulk->size, &bulk->buffer), "make a buffer");
	memset(dconn_buffer_data(bulk->buffer), KIND_BULK, bulk->size);
}

static void send_window(const struct bulk *bulk)
{
	struct dconn *dc = team_instance(bulk->sender);
	const void *data = dconn_buffer_data(bulk->buffer);

	for (unsigned i = 0; i < bulk->window; i++)
		world_check(bulk->copied ? dconn_send(dc, ANSWERER, data, bulk->size)
					 : dconn_send_buffer(dc, ANSWERER, bulk->buffer),
			    "send");
	await_acknowledgement(bulk->sender);
}

/* Sends windows for the time of a row. Returns the rate, in millions of bytes a second. */
static double stream(const struct plan *plan, const struct bulk *bulk)
{
	struct samples samples;
	double rate;

	samples_start(&samples, plan);
	while (!samples_suffice(&samples)) {
		const uint64_t start_ns = clock_ns();

		send_window(bulk);
		samples_add(&samples, start_ns, bulk->window);
	}
	rate = (double)bulk->size / samples_mean_us(&samples);
	samples_free(&samples);
	return rate;
}

static void report_bandwidth(const struct plan *plan, const struct bulk *bulk)
{
	report_row(json_pack("{ss ss}", "call", bulk->copied ? "dconn_send" : "dconn_send_buffer",
			     "sender_checksums", bulk->copied ? "each copy" : "one buffer, once"),
		   json_pack("{sI sI sf}", "bytes", (json_int_t)bulk->size, "window",
			     (json_int_t)bulk->window, "mb_per_s", stream(plan, bulk)));
}

static void lead_bandwidth(const struct plan *plan)
{
	struct bulk bulk = { .sender = PINGER, .size = MIB, .window = WINDOW };

	bulk_fill(&bulk);
	report_bandwidth(plan, &bulk);
	bulk.copied = true;
	report_bandwidth(plan, &bulk);
	dconn_buffer_release(bulk.buffer);
}

static void measure_bandwidth(const struct plan *plan)
{
	with_pair(plan, lead_bandwidth);
}

struct bulk_run {
	const struct plan *plan;
	struct bulk bulk;
	double rate;
};

static void *run_bulk(void *argument)
{
	struct bulk_run *run = argument;

	run->rate = stream(run->plan, &run->bulk);
	return NULL;
}

/* The pings are paced. Back to back, hundreds would pass between two stalls, and hide them. */
static void lead_beside_bulk(const struct plan *plan, const char *checksums)
{
	struct bulk_run run = {
		plan, { .sender = BULK_SENDER, .size = HEAVY_SIZE, .window = HEAVY_WINDOW }, 0
	};
	struct dconn_error error;
	pthread_t thread;
	json_t *figures;

	bulk_fill(&run.bulk);
	send_window(&run.bulk);
	await_acknowledgement(PINGER);
	if (!thread_start(&thread, "dconn-bulk", run_bulk, &run, &error))
		world_fail("%s", error.text);
	figures = measure_pings(plan, SMALL_SIZE, true);
	pthread_join(thread, NULL);
	report_row(json_pack("{ss sf}", "checksums_on", checksums, "bulk_mb_per_s", run.rate),
		   figures);
	dconn_buffer_release(run.bulk.buffer);
}

static void measure_beside_bulk(const struct plan *plan, bool without_pool)
{
	const uint32_t ranks[] = { [PINGER] = 0, [ANSWERER] = world.size - 1, [BULK_SENDER] = 0 };
	const struct team_plan team = { COUNT_OF(ranks), ranks, on_message, without_pool };

	open_team(&team);
	if (world.rank == 0)
		lead_beside_bulk(plan, without_pool ? "progress thread" : "pool");
	close_team();
}

static void measure_pool(const struct plan *plan)
{
	measure_beside_bulk(plan, false);
	measure_beside_bulk(plan, true);
}

const struct section pingpong_sections[] = {
	{ "latency", "One-way latency: half of a round trip", measure_latency },
	{ "bandwidth",
	  "Bandwidth: each window is acknowledged, and the receiver checks every message",
	  measure_bandwidth },
	{ "pool", "One-way latency of 8 bytes, while the answerer takes in 16 MiB messages",
	  measure_pool },
	{ 0 },
};
