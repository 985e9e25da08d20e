#include "cmd/bench/failover/candidate.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/thread.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <dconn/log.h>

#include "cmd/bench/common/hub.h"
#include "cmd/bench/common/samples.h"
#include "cmd/bench/common/team.h"
#include "cmd/bench/common/world.h"
#include "cmd/bench/failover/history.h"
#include "cmd/bench/failover/message.h"
#include "util/io.h"

/* Entries that the load leaves free, for each new leader's first entry and for the last one. */
#define SPARE_ENTRIES 256
/* An entry's id is its author's node and a serial number. The last entry's also has this bit. */
#define LAST_BIT (UINT64_C(1) << 63)

static struct {
	/* Fixed before the log starts. */
	dconn_node self;
	struct dconn *dc;
	struct dconn_log *log;
	struct history *history;

	pthread_mutex_t lock; /* for the rest */
	bool appending, finishing, finished;
	bool has_committed;     /* in this turn as leader */
	uint32_t serial, timed; /* of our own entries */
	uint64_t latest_id, latest_ns;
} candidate = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Frees the message. Any thread. */
static void post(uint32_t rank, struct writer message)
{
	static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
	const struct bytes bytes = writer_bytes(&message);
	struct writer body = { 0 }, frame = { 0 };

	write_u32(&body, rank);
	write_raw(&body, bytes.data, bytes.size);
	tcp_frame_write(&frame, RPC_FRAME_MESSAGE, writer_bytes(&body));
	pthread_mutex_lock(&one_at_a_time);
	if (!write_all(CANDIDATE_CHANNEL_FD, writer_bytes(&frame)))
		_exit(EXIT_FAILURE);
	pthread_mutex_unlock(&one_at_a_time);
	writer_free(&frame);
	writer_free(&body);
	writer_free(&message);
}

static void post_text(enum message_kind kind, const char *text)
{
	struct writer message = message_begin(kind);

	write_text(&message, text);
	post(0, message);
}

/* The coordinator ends the job. If we ended first, the supervisor would name that as the cause. */
static noreturn void give_up(const char *what, const char *why)
{
	struct dconn_error error;

	error_set(&error, "%s (%s)", what, why);
	post_text(MESSAGE_FAILED, error.text);
	for (;;)
		pause();
}

static void check(dconn_status status, const char *what)
{
	if (status != DCONN_OK)
		give_up(what, dconn_status_text(status));
}

static void fill_entry(uint8_t entry[ENTRY_SIZE], uint64_t id)
{
	for (size_t word = 0; word < ENTRY_SIZE / sizeof(id); word++)
		store_u64(entry + word * sizeof(id), id * (2 * word + 1));
}

static bool wants_to_append(void)
{
	if (!candidate.history->leading || candidate.appending || candidate.finished)
		return false;
	return candidate.finishing || !candidate.has_committed ||
	       candidate.history->count < HISTORY_CAPACITY - SPARE_ENTRIES;
}

static void on_appended(void *context, dconn_status status);

static void append_next(void)
{
	uint8_t entry[ENTRY_SIZE];
	dconn_status status;

	if (!wants_to_append())
		return;
	candidate.latest_id = (candidate.finishing ? LAST_BIT : 0) |
			      (uint64_t)candidate.self << 32 | ++candidate.serial;
	fill_entry(entry, candidate.latest_id);
	candidate.latest_ns = clock_ns();
	status = dconn_log_append(candidate.log, entry, sizeof(entry), on_appended, NULL);
	candidate.appending = status == DCONN_OK;
	if (status != DCONN_ENOTLEADER)
		check(status, "cannot append");
}

static void tell_loaded(void)
{
	const char *backend = NULL;

	for (dconn_node node = 0; !backend && node < DCONN_MAX_CANDIDATES; node++)
		backend = dconn_peer_backend(candidate.dc, node);
	post_text(MESSAGE_LOADED, backend ? backend : "none");
}

static void count_own_commit(void)
{
	struct history *history = candidate.history;

	if (!history->count || history->ids[history->count - 1] != candidate.latest_id)
		give_up("an entry was lost",
			"its leader was told that it was committed, and never got it");
	if (candidate.self != 0) {
		struct writer message = message_begin(MESSAGE_COMMITTED);

		write_u32(&message, history->count - 1);
		post(0, message);
	} else if (candidate.timed < LOAD_ENTRIES) {
		history->commit_ns[candidate.timed++] = clock_ns() - candidate.latest_ns;
		if (candidate.timed == LOAD_ENTRIES)
			tell_loaded();
	}
	candidate.has_committed = true;
}

static void on_appended(void *context, dconn_status status)
{
	pthread_mutex_lock(&candidate.lock);
	candidate.appending = false;
	if (status == DCONN_OK && !candidate.finished)
		count_own_commit();
	append_next();
	pthread_mutex_unlock(&candidate.lock);
}

static void on_leader(void *context, dconn_node leader)
{
	pthread_mutex_lock(&candidate.lock);
	candidate.history->leading = leader == candidate.self;
	candidate.has_committed = false;
	append_next();
	pthread_mutex_unlock(&candidate.lock);
}

static void record(uint64_t index, uint64_t id)
{
	if (index != candidate.history->count)
		give_up("an entry was lost", "another came in its place");
	candidate.history->ids[index] = id;
	candidate.history->count++;
	if (candidate.self != 0 && index + 1 == LOAD_ENTRIES)
		tell_loaded();
	candidate.finished = id & LAST_BIT;
	if (candidate.finished)
		post(0, message_begin(MESSAGE_FINISHED));
}

static void on_commit(void *context, uint64_t index, const void *data, size_t size)
{
	const uint64_t id = size == ENTRY_SIZE ? load_u64(data) : 0;
	uint8_t proper[ENTRY_SIZE];

	fill_entry(proper, id);
	if (!id || memcmp(data, proper, sizeof(proper)) != 0)
		give_up("an entry differs", "no leader wrote it so");
	pthread_mutex_lock(&candidate.lock);
	if (!candidate.finished)
		record(index, id);
	pthread_mutex_unlock(&candidate.lock);
}

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	struct writer message = message_begin(MESSAGE_SIDEBAND);

	write_raw(&message, data, size);
	post(to, message);
}

static void open_instance(uint32_t count, bool simulated, const uint8_t secret[DCONN_SECRET_SIZE])
{
	struct dconn_options *options = dconn_options_create(candidate.self, count, secret, NULL);
	struct settings settings;
	struct dconn_error error;

	if (!settings_load(&settings, NULL, &error))
		give_up("cannot read the settings", error.text);
	check(options ? team_configure(options, &settings, simulated) : DCONN_ENOMEM,
	      "cannot apply the settings");
	dconn_options_on_sideband(options, on_sideband);
	if (dconn_open(options, &candidate.dc, &error) != DCONN_OK)
		give_up("no usable backend", error.text);
	dconn_options_destroy(options);
}

static bool open_log(struct reader *message)
{
	dconn_node all[DCONN_MAX_CANDIDATES];
	uint8_t secret[DCONN_SECRET_SIZE];

	candidate.self = read_u32(message);
	const uint32_t count = read_below(message, DCONN_MAX_CANDIDATES + 1);
	const bool simulated = read_u8(message);

	read_raw(message, secret, sizeof(secret));
	if (!reader_done(message))
		return false;
	for (dconn_node node = 0; node < count; node++)
		all[node] = node;
	open_instance(count, simulated, secret);
	check(dconn_log_create(candidate.dc, "", 0, all, count, HISTORY_CAPACITY, on_leader,
			       on_commit, NULL, &candidate.log),
	      "cannot make a log");
	post(0, message_begin(MESSAGE_OPENED));
	return true;
}

static void finish(void)
{
	pthread_mutex_lock(&candidate.lock);
	candidate.finishing = true;
	append_next();
	pthread_mutex_unlock(&candidate.lock);
}

static bool on_message(struct rpc_connection *connection, enum rpc_frame type,
		       struct reader *message)
{
	const enum message_kind kind = read_below(message, MESSAGE_KINDS);

	if (!candidate.log)
		return kind == MESSAGE_OPEN && open_log(message);
	if (kind == MESSAGE_START)
		check(dconn_log_start(candidate.log, ROUND_MS), "cannot start the log");
	else if (kind == MESSAGE_FINISH)
		finish();
	else
		check(dconn_sideband_input(candidate.dc, message->rest.data, message->rest.size),
		      "cannot take a message from the sideband");
	return true;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	_exit(EXIT_FAILURE);
}

int candidate_main(void)
{
	struct event_base *events;

	prctl(PR_SET_NAME, CANDIDATE_NAME);
	prctl(PR_SET_PDEATHSIG, SIGKILL); /* a stopped process would not see its channel close */
	candidate.history = mmap(NULL, sizeof(struct history), PROT_READ | PROT_WRITE, MAP_SHARED,
				 CANDIDATE_HISTORY_FD, 0);
	if (candidate.history == MAP_FAILED)
		give_up("cannot map the history", strerror(errno));
	events = evthread_use_pthreads() == 0 ? event_base_new() : NULL;
	if (!events)
		give_up("cannot make an event loop", strerror(errno));
	*tcp_adopt(events, CANDIDATE_CHANNEL_FD) =
		(struct rpc_connection){ &tcp_transport, MAX_MESSAGE, on_message, on_closed, NULL };
	event_base_dispatch(events);
	return EXIT_FAILURE;
}
