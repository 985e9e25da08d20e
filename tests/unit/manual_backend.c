#include "manual_backend.h"

#include <dlfcn.h>
#include <event2/event.h>
#include <pthread.h>
#include <string.h>

#include <dconn/backend.h>

#define LIMIT 256

struct dconn_window {
	uint8_t *base; /* NULL once it is withdrawn */
	bool writable;
};

struct job {
	struct dconn_link *link; /* NULL once it is hung up */
	struct dconn_host *host;
	struct dconn_window *window;
	struct dconn_access access;
	bool done;
};

static const struct dconn_backend *tcp;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the windows and the jobs */
static struct dconn_window windows[LIMIT];
static struct job jobs[LIMIT];
static struct dconn_host *hosts[2]; /* by node: they open in order */
static unsigned opened;

static bool land(unsigned access);
static void report(unsigned access, bool done);
static void reset(void);

struct manual manual = { .land = land, .report = report, .reset = reset };

__attribute__((constructor)) static void load_tcp(void)
{
	tcp = dlsym(dlopen(BUILD_DIR "/plugins/tcp/" LT_OBJDIR "tcp.so", RTLD_NOW),
		    "dconn_backend");
}

static bool land(unsigned access)
{
	const struct job *job = &jobs[access];
	struct dconn_blob *local = job->access.local;
	bool allowed;

	pthread_mutex_lock(&lock);
	allowed = job->window->base && (job->window->writable || !job->access.write);
	if (allowed && job->access.write)
		memcpy(job->window->base + job->access.offset, local->bytes, local->size);
	else if (allowed)
		memcpy(local->bytes, job->window->base + job->access.offset, local->size);
	pthread_mutex_unlock(&lock);
	return allowed;
}

static void on_report(evutil_socket_t fd, short what, void *argument)
{
	const struct job *job = argument;

	if (job->link) /* only this thread clears it */
		job->host->accessed(job->host, job->link, job->access.ticket, job->done);
}

static void report(unsigned access, bool done)
{
	jobs[access].done = done;
	event_base_once(jobs[access].host->events, -1, EV_TIMEOUT, on_report, &jobs[access], NULL);
}

static void reset(void)
{
	for (unsigned i = 0; i < manual.accesses; i++)
		dconn_blob_release(jobs[i].access.local);
	memset(jobs, 0, sizeof(jobs));
	manual.accesses = manual.exposes = manual.windows = opened = 0;
	manual.refuses_to_expose = manual.refuses_to_dial = false;
}

static struct dconn_transport *manual_open(struct dconn_host *host, struct dconn_error *error)
{
	hosts[opened++] = host;
	return tcp->open(host, error);
}

static void manual_close(struct dconn_transport *transport)
{
	tcp->close(transport);
}

static const uint8_t *manual_address(const struct dconn_transport *transport, size_t *size)
{
	return tcp->address(transport, size);
}

static struct dconn_link *manual_dial(struct dconn_transport *transport, const uint8_t *address,
				      size_t size, struct dconn_error *error)
{
	if (!manual.refuses_to_dial)
		return tcp->dial(transport, address, size, error);
	*error = (struct dconn_error){ "refused" };
	return NULL;
}

static void manual_send(struct dconn_link *link, const uint8_t header[DCONN_HEADER_SIZE],
			struct dconn_blob *payload)
{
	tcp->send(link, header, payload);
}

static void manual_hang_up(struct dconn_link *link)
{
	pthread_mutex_lock(&lock);
	for (unsigned i = 0; i < manual.accesses; i++)
		if (jobs[i].link == link)
			jobs[i].link = NULL;
	pthread_mutex_unlock(&lock);
	tcp->hang_up(link);
}

static struct dconn_window *manual_expose(struct dconn_transport *transport, uint8_t *base,
					  size_t size, bool writable, struct dconn_key *key,
					  struct dconn_error *error)
{
	const uint8_t index = (uint8_t)manual.exposes++;

	if (manual.refuses_to_expose)
		return NULL;
	pthread_mutex_lock(&lock);
	windows[index] = (struct dconn_window){ base, writable };
	pthread_mutex_unlock(&lock);
	manual.windows++;
	*key = (struct dconn_key){ 1, { index } };
	return &windows[index];
}

static void manual_withdraw(struct dconn_window *window)
{
	pthread_mutex_lock(&lock);
	window->base = NULL;
	pthread_mutex_unlock(&lock);
	manual.windows--;
}

static void manual_access(struct dconn_link *link, const struct dconn_access *access)
{
	dconn_blob_hold(access->local);
	pthread_mutex_lock(&lock);
	jobs[manual.accesses] = (struct job){ .link = link,
					      .host = hosts[1 - link->node],
					      .window = &windows[access->key->bytes[0]],
					      .access = *access };
	manual.accesses++;
	pthread_mutex_unlock(&lock);
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "manual",
	.capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS | DCONN_CAN_REVOKE,
	.open = manual_open,
	.close = manual_close,
	.address = manual_address,
	.dial = manual_dial,
	.send = manual_send,
	.hang_up = manual_hang_up,
	.expose = manual_expose,
	.withdraw = manual_withdraw,
	.access = manual_access,
};
