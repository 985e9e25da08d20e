#include "cmd/bench/common/star.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/thread.h>
#include <netdb.h>
#include <poll.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/bench/common/hub.h"
#include "cmd/bench/common/world.h"
#include "net/socket.h"
#include "util/worker.h"

/* What rank 0 publishes. */
struct invitation {
	uint8_t secret[DCONN_SECRET_SIZE];
	uint8_t port[sizeof(uint32_t)];
	char host[HOST_NAME_MAX + 1];
};

static struct {
	struct invitation invitation;
	star_message_fn *deliver;
	struct worker worker;
	sem_t welcome;
	atomic_bool closing;

	/* Only the worker uses these while it runs. */
	struct rpc_connection *connection; /* NULL once it has closed */
	bool welcomed;
} star;

static bool on_message(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	if (star.welcomed && type == RPC_FRAME_MESSAGE) {
		star.deliver(body);
		return true;
	}
	if (star.welcomed || type != RPC_FRAME_WELCOME ||
	    !hub_proof_holds(body, hub_proof_for(star_secret(), RPC_FRAME_WELCOME, world.rank)))
		return false;
	star.welcomed = true;
	connection->max_frame = MAX_MESSAGE;
	sem_post(&star.welcome);
	return true;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	star.connection = NULL;
	if (!atomic_load(&star.closing))
		world_fail("lost the sideband to rank 0: %s",
			   error ? strerror(error) : "closed by the peer");
}

static void invite(struct invitation *invitation)
{
	randombytes_buf(invitation->secret, sizeof(invitation->secret));
	store_u32(invitation->port, hub_open(star.worker.events, invitation->secret));
	if (world.simulated)
		text_format(invitation->host, sizeof(invitation->host), "127.0.0.1");
	else if (gethostname(invitation->host, sizeof(invitation->host)) != 0)
		world_fail("this host has no name: %s", strerror(errno));
}

/* Waits for the connect. -1 and errno on failure. */
static int dial(const struct endpoint *endpoint)
{
	struct pollfd attempt = { net_dial(endpoint), POLLOUT, 0 };
	int ready, cause;

	if (attempt.fd < 0)
		return -1;
	do
		ready = poll(&attempt, 1, (int)world.settings.connect_timeout * 1000);
	while (ready < 0 && errno == EINTR);
	cause = ready > 0 ? net_dial_result(attempt.fd) : ETIMEDOUT;
	if (!cause)
		return attempt.fd;
	close(attempt.fd);
	errno = cause;
	return -1;
}

static int dial_host(const char *host, uint16_t port)
{
	const struct addrinfo wish = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	struct endpoint endpoint;
	int fd = -1, cause = EAFNOSUPPORT, result = getaddrinfo(host, NULL, &wish, &found);

	if (result != 0)
		world_fail("cannot find rank 0's host %s: %s", host, gai_strerror(result));
	for (const struct addrinfo *next = found; next && fd < 0; next = next->ai_next) {
		if (endpoint_of(next->ai_addr, &endpoint)) {
			endpoint.port = port;
			fd = dial(&endpoint);
			cause = errno;
		}
	}
	freeaddrinfo(found);
	if (fd < 0)
		world_fail("cannot reach rank 0 at %s, port %u: %s", host, port, strerror(cause));
	return fd;
}

static void join(const struct invitation *invitation)
{
	const struct hub_proof proof =
		hub_proof_for(invitation->secret, RPC_FRAME_HELLO, world.rank);
	const int fd = dial_host(invitation->host, (uint16_t)load_u32(invitation->port));
	struct writer body = { 0 };

	star.connection = tcp_adopt(star.worker.events, fd);
	*star.connection = (struct rpc_connection){ &tcp_transport, sizeof(proof), on_message,
						    on_closed, NULL };
	write_u32(&body, world.rank);
	write_raw(&body, &proof, sizeof(proof));
	transport_send(star.connection, RPC_FRAME_HELLO, &body);
}

void star_open(star_message_fn *deliver)
{
	struct dconn_error error;

	star.deliver = deliver;
	sem_init(&star.welcome, 0, 0);
	if (sodium_init() < 0 || evthread_use_pthreads() != 0)
		world_fail("libsodium or libevent would not start");
	if (!worker_init(&star.worker, &error))
		world_fail("%s", error.text);
	if (world.rank == 0)
		invite(&star.invitation);
	world_share(&star.invitation, sizeof(star.invitation));
	join(&star.invitation);
	if (!worker_start(&star.worker, "dconn-star", &error))
		world_fail("%s", error.text);
	world_await(&star.welcome, 0, "welcome from rank 0");
	world_fence();
}

void star_close(void)
{
	atomic_store(&star.closing, true);
	world_fence();
	worker_stop(&star.worker);
	if (star.connection)
		tcp_transport.close(star.connection);
	if (world.rank == 0)
		hub_close();
	worker_free(&star.worker);
}

const uint8_t *star_secret(void)
{
	return star.invitation.secret;
}

struct event_base *star_events(void)
{
	return star.worker.events;
}

static void on_posted(evutil_socket_t fd, short what, void *body)
{
	transport_send(star.connection, RPC_FRAME_MESSAGE, body);
	free(body);
}

void star_send(uint32_t rank, struct writer *message)
{
	const struct bytes bytes = writer_bytes(message);
	struct writer *body = must(calloc(1, sizeof(*body)));

	write_u32(body, rank);
	write_raw(body, bytes.data, bytes.size);
	writer_free(message);
	if (!bytes.data ||
	    event_base_once(star.worker.events, -1, EV_TIMEOUT, on_posted, body, NULL) != 0)
		world_fail("out of memory");
}
