#include "agent/pmi/port.h"

#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/local/client_process.h"
#include "agent/local/process.h"
#include "agent/pmi/pmi.h"
#include "agent/pmix/compat/peer_owner.h"
#include "net/listener.h"
#include "net/socket.h"

#define HOST "127.0.0.1"

static struct {
	int kernel_fd; /* for peer_owner_socket() */
	struct endpoint_text address;
	struct listener *listener;
} port;

/* The kernel vouches for a connection at once, so none is ever pending. */
static struct pending_connection *on_accept(void *owner, int fd)
{
	const uint32_t inode = peer_owner_socket(port.kernel_fd, fd, geteuid());

	if (inode)
		pmi_serve_program(client_process_find(0, inode), fd);
	else
		close(fd);
	return NULL;
}

static void on_starved(void *owner, int error)
{
	agent_cannot(ADVICE_OPEN_FILES, "accept a connection over PMI (%s)", strerror(error));
}

/*
 * Intel MPI looks the port's host up with these hints. glibc then refuses every host, even a
 * number, if the machine has no IPv4 address but 127.0.0.1.
 */
static bool intel_mpi_can_connect(void)
{
	const struct addrinfo hints = { .ai_flags = AI_ADDRCONFIG | AI_NUMERICHOST,
					.ai_family = AF_INET };
	struct addrinfo *found;

	if (getaddrinfo(HOST, NULL, &hints, &found) != 0)
		return false;
	freeaddrinfo(found);
	return true;
}

const char *pmi_port_open(void)
{
	struct endpoint endpoint = { 0 };
	struct dconn_error error;
	int fd;

	if (getenv("I_MPI_ROOT") && !intel_mpi_can_connect())
		return NULL;
	ip_parse(HOST, &endpoint.ip);
	fd = net_listen(&endpoint.ip, (struct port_range){ 0 }, &endpoint.port, &error);
	if (fd < 0)
		agent_cannot("", "open a port for PMI (%s)", error.text);
	port.kernel_fd = peer_owner_open(fd);
	if (port.kernel_fd < 0) {
		close(fd);
		return NULL;
	}
	port.listener = must(listener_open(this_agent.events, fd, 0, on_accept, NULL, NULL));
	listener_on_starved(port.listener, on_starved);
	port.address = endpoint_text(&endpoint);
	return port.address.text;
}
