#include "node_address.h"

#include <netdb.h>

#include "config/limits.h"
#include "net/socket.h"
#include "util/clock.h"

#define POLL_NS 100000

/* libc's resolver thread writes to it, so a lookup that times out is deliberately never freed. */
struct lookup {
	struct gaicb request;
	struct addrinfo hints;
	char name[NI_MAXHOST];
};

static bool take_address(const struct sockaddr *address, struct in6_addr *ip)
{
	struct endpoint endpoint;

	if (!endpoint_of(address, &endpoint) || ip_is_loopback(&endpoint.ip))
		return false;
	*ip = endpoint.ip;
	return true;
}

static bool await_lookup(struct gaicb *request)
{
	const uint64_t deadline_ms = clock_ms() + LIMIT_NAME_LOOKUP_MS;

	while (gai_error(request) == EAI_INPROGRESS) {
		if (clock_ms() >= deadline_ms)
			return false;
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	}
	return true;
}

static bool resolve(const char *name, int family, struct in6_addr *ip)
{
	struct lookup *lookup = xmalloc(sizeof(*lookup));
	struct gaicb *request = &lookup->request;
	bool found = false;

	snprintf(lookup->name, sizeof(lookup->name), "%s", name);
	lookup->hints = (struct addrinfo){ .ai_family = family, .ai_socktype = SOCK_STREAM };
	*request = (struct gaicb){ .ar_name = lookup->name, .ar_request = &lookup->hints };
	if (getaddrinfo_a(GAI_NOWAIT, &request, 1, NULL) == 0 && !await_lookup(request))
		return false;
	for (const struct addrinfo *one = request->ar_result; one && !found; one = one->ai_next)
		found = take_address(one->ai_addr, ip);
	if (request->ar_result)
		freeaddrinfo(request->ar_result);
	xfree(lookup);
	return found;
}

/* A name is looked up in the family that Slurm reached this node by. */
bool node_address_find(const stepd_step_rec_t *step, struct in6_addr *ip)
{
	const slurm_addr_t *given = slurm_credential_address(step);
	struct endpoint srun = { 0 };
	char *name;
	bool found;

	if (given && take_address((const struct sockaddr *)given, ip))
		return true;
	name = slurm_conf_get_address(step->node_name);
	if (!name)
		return false;
	endpoint_of((const struct sockaddr *)&step->msg->orig_addr, &srun);
	if (ip_parse(name, ip))
		found = !ip_is_loopback(ip);
	else
		found = resolve(name, IN6_IS_ADDR_V4MAPPED(&srun.ip) ? AF_INET : AF_INET6, ip);
	xfree(name);
	return found;
}
