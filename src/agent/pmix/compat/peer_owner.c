#include "agent/pmix/compat/peer_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "net/socket.h"

struct question {
	struct nlmsghdr header;
	struct inet_diag_req_v2 body;
};

struct answer {
	struct nlmsghdr header;
	struct inet_diag_msg body;
};

static void copy_address(const union socket_address *address, __be32 ip[4], __be16 *port)
{
	if (address->any.sa_family == AF_INET6) {
		memcpy(ip, &address->v6.sin6_addr, sizeof(address->v6.sin6_addr));
		*port = address->v6.sin6_port;
	} else {
		ip[0] = address->v4.sin_addr.s_addr;
		*port = address->v4.sin_port;
	}
}

/* The answer is ready when send() returns. Only its fixed part is read. */
static bool find_socket(int kernel, const union socket_address *near,
			const union socket_address *far, struct inet_diag_msg *found)
{
	struct question question = {
		.header = { sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		.body = { .sdiag_family = (uint8_t)near->any.sa_family,
			  .sdiag_protocol = IPPROTO_TCP,
			  .id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};
	struct answer answer;

	copy_address(near, question.body.id.idiag_src, &question.body.id.idiag_sport);
	copy_address(far, question.body.id.idiag_dst, &question.body.id.idiag_dport);
	if (send(kernel, &question, sizeof(question), 0) < 0 ||
	    recv(kernel, &answer, sizeof(answer), MSG_DONTWAIT) != sizeof(answer) ||
	    answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return false;
	*found = answer.body;
	return true;
}

static bool address_of(int fd, union socket_address *address)
{
	return getsockname(fd, &address->any, &(socklen_t){ sizeof(*address) }) == 0;
}

/* Without tcp_diag the kernel finds no socket at all, so test it on the listener, which exists. */
int peer_owner_open(int listener)
{
	int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	union socket_address ours = { 0 }, nobody = { 0 };
	struct inet_diag_msg found;

	if (kernel < 0)
		return -1;
	if (address_of(listener, &ours) && find_socket(kernel, &ours, &nobody, &found))
		return kernel;
	close(kernel);
	return -1;
}

/* A socket that its process has closed lingers with no inode, and may show root as its owner. */
uint32_t peer_owner_socket(int kernel, int connection, uid_t user)
{
	union socket_address ours = { 0 }, theirs = { 0 };
	struct inet_diag_msg found;

	if (!address_of(connection, &ours) ||
	    getpeername(connection, &theirs.any, &(socklen_t){ sizeof(theirs) }) != 0 ||
	    !find_socket(kernel, &theirs, &ours, &found))
		return 0;
	return found.idiag_state == TCP_ESTABLISHED && found.idiag_uid == user ? found.idiag_inode
									       : 0;
}
