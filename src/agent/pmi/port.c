#include "agent/pmi/port.h"

#include <unistd.h>

#include "agent/local/client_process.h"
#include "agent/local/process.h"
#include "agent/pmi/pmi.h"
#include "agent/pmix/compat/peer_owner.h"
#include "net/listener.h"
#include "net/socket.h"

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

const char *pmi_port_open(void)
{
	struct endpoint endpoint = { 0 };
	struct dconn_error error;
	int fd;

	ip_parse("127.0.0.1", &endpoint.ip);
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
