#include "agent/pmix/compat/default_handler.h"

#include <limits.h>
#include <pthread.h>
#include <sys/param.h>

#include "agent/codec/directives.h"
#include "agent/local/client_process.h"
#include "agent/local/process.h"

/* In the server's table, and in a client's request to deregister its default handler. */
#define ALL_EVENTS INT_MIN
#define CACHE_SIZE 512 /* of libpmix's cache, in events */

/* The codes for which the server has a client registered. A code may be there twice. */
struct registered {
	uint64_t connection;
	pmix_status_t *codes;
	size_t count;
};

/* By descriptor. */
static struct {
	struct registered *all;
	size_t count;
} clients;

/* The latest events that a default handler may get from the cache. */
static struct {
	pthread_mutex_t lock;
	struct cached_event {
		pmix_status_t code;
		pmix_rank_t sender; /* PMIX_RANK_UNDEF if it is no rank of this step */
	} ring[CACHE_SIZE];
	size_t total;
} cached = { .lock = PTHREAD_MUTEX_INITIALIZER };

void default_handler_on_event(pmix_status_t code, const pmix_proc_t *source, struct info_array info)
{
	const bool is_own_step = strcmp(source->nspace, this_agent.job.nspace) == 0;

	if (directive_is_set(info.items, info.count, PMIX_EVENT_NON_DEFAULT) ||
	    directive_is_set(info.items, info.count, PMIX_EVENT_DO_NOT_CACHE))
		return;
	pthread_mutex_lock(&cached.lock);
	cached.ring[cached.total++ % CACHE_SIZE] =
		(struct cached_event){ code, is_own_step ? source->rank : PMIX_RANK_UNDEF };
	pthread_mutex_unlock(&cached.lock);
}

static struct registered *registered_of(const struct caller *caller)
{
	const size_t fd = (size_t)caller->fd;
	struct registered *client;

	if (fd >= clients.count)
		clients.all = must(reallocarray(clients.all, fd + 1, sizeof(*clients.all)));
	while (fd >= clients.count)
		clients.all[clients.count++] = (struct registered){ 0 };
	client = &clients.all[fd];
	if (client->connection != caller->connection)
		*client = (struct registered){ caller->connection, client->codes, 0 };
	return client;
}

/* The count, if it is not there. */
static size_t find_code(const struct registered *client, pmix_status_t code)
{
	size_t index = 0;

	while (index < client->count && client->codes[index] != code)
		index++;
	return index;
}

static bool has_code(const struct registered *client, pmix_status_t code)
{
	return find_code(client, code) < client->count;
}

static void add_code(struct registered *client, pmix_status_t code)
{
	client->codes = must(reallocarray(client->codes, client->count + 1, sizeof(code)));
	client->codes[client->count++] = code;
}

/* Leaves out what the client has had: the events that it is registered for, and its own. */
static void add_cached_codes(struct registered *client, const struct greeting *greeting)
{
	if (has_code(client, ALL_EVENTS))
		return;
	pthread_mutex_lock(&cached.lock);
	for (size_t i = 0; i < MIN(cached.total, CACHE_SIZE); i++)
		if ((greeting->is_tool || cached.ring[i].sender != greeting->rank) &&
		    !has_code(client, cached.ring[i].code))
			add_code(client, cached.ring[i].code);
	pthread_mutex_unlock(&cached.lock);
}

/* The request's directives, which follow its codes, stay as they are. */
static void replace_codes(struct request *request, const pmix_status_t codes[], size_t count)
{
	const enum encoding encoding = request->message.encoding;
	const struct bytes directives = request->message.reader.rest;
	const uint8_t command = COMMAND_REGISTER_EVENTS;

	message_write_as(request->replacement, encoding, &command, 1, PMIX_COMMAND);
	message_write_as(request->replacement, encoding, &count, 1, PMIX_SIZE);
	message_write_as(request->replacement, encoding, codes, count, PMIX_STATUS);
	write_raw(request->replacement, directives.data, directives.size);
}

void default_handler_on_register(struct request *request, const pmix_status_t codes[], size_t count)
{
	const struct caller *caller = request->caller;
	struct registered *client = registered_of(caller);
	const size_t first = client->count;

	for (size_t i = 0; i < count; i++)
		add_code(client, codes[i]);
	if (count || request->message.reader.failed)
		return;
	if (!caller->client.is_tool && client_process_may_be_open_mpi(caller->pid)) {
		add_code(client, ABORT_STATUS);
	} else {
		add_cached_codes(client, &caller->client);
		add_code(client, ALL_EVENTS);
	}
	replace_codes(request, client->codes + first, client->count - first);
}

/* The codes follow each other, with no count. */
bool default_handler_on_deregister(struct request *request)
{
	struct registered *client = registered_of(request->caller);
	struct message message = request->message;

	while (message.reader.rest.size && !message.reader.failed) {
		const size_t index = find_code(client, message_read_status(&message));

		if (index < client->count)
			client->codes[index] = client->codes[--client->count];
	}
	return false;
}
