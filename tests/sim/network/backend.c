/* The tables of the backends, and the calls by which the library's loader finds them. */
#include "network/backend.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "faults.h"
#include "network/link.h"
#include "network/window.h"
#include "record.h"
#include "system/replace.h"
#include "util/text.h"
#include "util/wire.h"

static struct dconn_backend tables[BACKENDS];

static struct dconn_transport *open_medium(enum medium medium, struct dconn_host *host,
					   struct dconn_error *error)
{
	struct dconn_transport *transport;

	if (faults_break_backend()) {
		TRACE("FAULT: %s will not start on n%u", medium_name(medium), running_node->id);
		error_set(error, "no device");
		return NULL;
	}
	transport = arena_allocate(1, sizeof(*transport));
	*transport =
		(struct dconn_transport){ &tables[medium], medium, host, .node = running_node };
	store_u32(transport->address, running_node->id);
	running_node->transports[medium] = transport;
	return transport;
}

static struct dconn_transport *open_stream(struct dconn_host *host, struct dconn_error *error)
{
	return open_medium(MEDIUM_STREAM, host, error);
}

static struct dconn_transport *open_queues(struct dconn_host *host, struct dconn_error *error)
{
	return open_medium(MEDIUM_QUEUES, host, error);
}

static struct dconn_transport *open_datagram(struct dconn_host *host, struct dconn_error *error)
{
	return open_medium(MEDIUM_DATAGRAM, host, error);
}

static struct dconn_transport *open_endpoint(struct dconn_host *host, struct dconn_error *error)
{
	return open_medium(MEDIUM_ENDPOINT, host, error);
}

static void close_transport(struct dconn_transport *transport)
{
	CHECK(LIST_EMPTY(&transport->windows), "n%u closes a backend that has a window",
	      transport->node->id);
	links_close(transport);
}

static const uint8_t *address_of(const struct dconn_transport *transport, size_t *size)
{
	*size = sizeof(transport->address);
	return transport->address;
}

#define COMMON_FIELDS                                                                      \
	.version = DCONN_BACKEND_VERSION, .close = close_transport, .address = address_of, \
	.dial = link_dial, .send = link_send, .hang_up = link_hang_up
#define MEMORY_FIELDS .expose = window_expose, .withdraw = window_withdraw, .access = window_access

static struct dconn_backend tables[BACKENDS] = {
	[MEDIUM_STREAM] = { .name = "stream",
			    .connect = DCONN_CONNECT_TWO_SIDED,
			    .capabilities = DCONN_CAN_MESSAGE,
			    .open = open_stream,
			    COMMON_FIELDS },
	[MEDIUM_QUEUES] = { .name = "queues",
			    .connect = DCONN_CONNECT_TWO_SIDED,
			    .capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS | DCONN_CAN_REVOKE,
			    .open = open_queues,
			    COMMON_FIELDS,
			    MEMORY_FIELDS },
	[MEDIUM_DATAGRAM] = { .name = "datagram",
			      .connect = DCONN_CONNECT_ONE_SIDED,
			      .capabilities = DCONN_CAN_MESSAGE,
			      .open = open_datagram,
			      COMMON_FIELDS },
	[MEDIUM_ENDPOINT] = { .name = "endpoint",
			      .connect = DCONN_CONNECT_ONE_SIDED,
			      .capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS,
			      .open = open_endpoint,
			      COMMON_FIELDS,
			      MEMORY_FIELDS },
};

const char *medium_name(enum medium medium)
{
	return medium == MEDIUM_SIDEBAND ? "sideband" : tables[medium].name;
}

/* NULL for the real backends, which a fallback also tries. */
static struct dconn_backend *table_at(const char *path)
{
	for (enum medium medium = 0; medium < BACKENDS; medium++)
		if (strstr(path, tables[medium].name))
			return &tables[medium];
	return NULL;
}

REPLACE(access);
int simulated_access(const char *path, int mode)
{
	errno = ENOENT;
	return table_at(path) ? 0 : -1;
}

REPLACE(dlopen);
void *simulated_dlopen(const char *path, int flags)
{
	return table_at(path);
}

REPLACE(dlsym);
void *simulated_dlsym(void *table, const char *name)
{
	return table;
}

REPLACE(dlclose);
int simulated_dlclose(void *table)
{
	return 0;
}

REPLACE(dlerror);
char *simulated_dlerror(void)
{
	static char reason[] = "it is not simulated";

	return reason;
}
