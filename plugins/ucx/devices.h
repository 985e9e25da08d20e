/* Which devices UCX is to use, and which it found. */
#ifndef DCONN_UCX_DEVICES_H
#define DCONN_UCX_DEVICES_H

#include <ucp/api/ucp.h>

#include <dconn/backend.h>

/* Values for UCX's settings. An empty one leaves the choice to the user's variable, or to UCX. */
struct devices {
	char names[256];
	char gid_index[sizeof("255")];
};

bool devices_choose(struct devices *devices, const struct dconn_host *host,
		    struct dconn_error *error);
/* Whether UCX has a transport that does not run on sockets. */
bool devices_include_fabric(ucp_context_h ucp);

#endif
