/* Two backends, "one" and "two" by their sides, that hold libdconn to its half of the contract. */
#include "lib/core/checksum.h"
#include "lib/peer/peer.h"
#include "node.h"
#include "util/text.h"

#define ADDRESS_SIZE 1

INSTEAD_OF(backend_list_parse);
INSTEAD_OF(module_load);

struct dconn_transport {
	struct node *node;
	struct route *route;
	uint8_t address[ADDRESS_SIZE];
};

struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
};

struct dconn_window {
	struct node *node;
};

struct native_access {
	TAILQ_ENTRY(native_access) by_age;
	struct link *link;
	uint64_t ticket;
	struct dconn_blob *target; /* of a read */
};

static struct dconn_transport *open_transport(struct dconn_host *host, struct dconn_error *error)
{
	struct dconn_transport *transport = malloc(sizeof(*transport));
	struct route *route = CONTAINER_OF(host, struct route, host);
	struct node *node = route->dc->options.context;

	require(transport);
	*transport = (struct dconn_transport){ node, route, { (uint8_t)node->id } };
	return transport;
}

static void close_transport(struct dconn_transport *transport)
{
	free(transport);
}

static const uint8_t *own_address(const struct dconn_transport *transport, size_t *size)
{
	*size = sizeof(transport->address);
	return transport->address;
}

static uint64_t capabilities_here(const struct dconn_transport *transport)
{
	return transport->node->flags & NATIVE_MEMORY ? UINT64_MAX : DCONN_CAN_MESSAGE;
}

static struct dconn_link *create_link(struct dconn_transport *transport)
{
	struct link *link = malloc(sizeof(*link));

	require(link);
	*link = (struct link){ { DCONN_NO_NODE }, transport };
	transport->node->links++;
	return &link->base;
}

static struct dconn_link *dial(struct dconn_transport *transport, const uint8_t *address,
			       size_t size, struct dconn_error *error)
{
	require(address);
	if (size == ADDRESS_SIZE && address[0] < NODES &&
	    !(transport->node->refusing & route_bit(transport->route)))
		return create_link(transport);
	error_set(error, "link: refused");
	return NULL;
}

static void send_frame(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
		       struct dconn_blob *payload)
{
	const struct dconn_transport *transport = CONTAINER_OF(base, struct link, base)->transport;
	struct frame frame;

	require(frame_decode(header, &frame) && frame.from == transport->node->id);
	require(frame.kind != FRAME_MESSAGE || frame.checksum == checksum_of(payload));
	scene_post_frame(base->node, transport->route->id, &frame, payload_bytes(payload));
}

static void forget_access(struct node *node, struct native_access *access)
{
	TAILQ_REMOVE(&node->accesses, access, by_age);
	dconn_blob_release(access->target);
	free(access);
}

void backend_discard(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	struct node *node = link->transport->node;

	for (struct native_access *access = TAILQ_FIRST(&node->accesses), *next; access;
	     access = next) {
		next = TAILQ_NEXT(access, by_age);
		if (access->link == link)
			forget_access(node, access);
	}
	node->links--;
	free(link);
}

static struct dconn_window *expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error)
{
	struct dconn_window *window = malloc(sizeof(*window));

	require(window && base && size);
	window->node = transport->node;
	window->node->windows++;
	key->size = 1;
	key->bytes[0] = writable;
	return window;
}

static void withdraw(struct dconn_window *window)
{
	window->node->windows--;
	free(window);
}

/* In a scene it fails, so that its bytes come again in a message, which is written down. */
static void start_access(struct dconn_link *base, const struct dconn_access *request)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	struct node *node = link->transport->node;
	struct native_access *access = malloc(sizeof(*access));

	require(access && request->key->size <= DCONN_MAX_KEY && request->local->size > 0);
	require(request->offset <= UINT64_MAX - request->local->size);
	*access = (struct native_access){ .link = link, .ticket = request->ticket };
	if (!request->write)
		access->target = dconn_blob_hold(request->local);
	TAILQ_INSERT_TAIL(&node->accesses, access, by_age);
	scene_post(node->id, ACCESSED, base->node, BYTES(false));
}

#define BACKEND(its_name, its_connect)                                                          \
	{                                                                                       \
		.version = DCONN_BACKEND_VERSION, .name = (its_name), .connect = (its_connect), \
		.capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_ACCESS | DCONN_CAN_REVOKE,        \
		.open = open_transport, .close = close_transport, .address = own_address,       \
		.dial = dial, .send = send_frame, .hang_up = backend_discard,                   \
		.capabilities_here = capabilities_here, .expose = expose, .withdraw = withdraw, \
		.access = start_access,                                                         \
	}

static const struct dconn_backend backends[] = {
	BACKEND("one", DCONN_CONNECT_ONE_SIDED),
	BACKEND("two", DCONN_CONNECT_TWO_SIDED),
};

/* The one that is named, and then the other. */
bool instead_of_backend_list_parse(const char *text, const char *directory,
				   struct backend_list *list, struct dconn_error *error)
{
	*list = (struct backend_list){ 2, { "one", "two" }, { true, true } };
	if (strcmp(text, "two") == 0)
		*list = (struct backend_list){ 2, { "two", "one" }, { true, true } };
	return true;
}

bool instead_of_module_load(struct module *module, const char *directory, const char *name,
			    struct dconn_error *error)
{
	for (size_t i = 0; i < COUNT_OF(backends); i++)
		if (strcmp(name, backends[i].name) == 0)
			module->backend = &backends[i];
	return module->backend || error_set(error, "it is not installed");
}

struct dconn_link *backend_accept(struct node *node, uint8_t route)
{
	return create_link(node->dc->routes->all[route].transport);
}

void backend_drop(struct node *node, dconn_node id, struct reader *body)
{
	struct peer *peer = peer_find(node->dc, id);

	if (peer && peer->link)
		peer->route->host.dropped(&peer->route->host, peer->link, read_u8(body) != 0,
					  "link: reset");
}

void backend_refuse(struct node *node, dconn_node peer, struct reader *body)
{
	node->refusing = read_u8(body);
}

void backend_end_access(struct node *node, dconn_node peer, struct reader *body)
{
	struct native_access *access = TAILQ_FIRST(&node->accesses);
	const bool done = read_u8(body) != 0;

	if (!access)
		return;
	struct link *link = access->link;
	struct dconn_host *host = &link->transport->route->host;
	const uint64_t ticket = access->ticket;

	if (done && access->target) {
		const size_t room = access->target->size;

		memset(access->target->bytes, 0, room);
		read_raw(body, access->target->bytes,
			 body->rest.size < room ? body->rest.size : room);
	}
	forget_access(node, access);
	host->accessed(host, &link->base, ticket, done);
}
