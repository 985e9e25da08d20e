/* Starts UCX with the settings that dconn needs. The process's environment is only read. */
#ifndef DCONN_UCX_CONTEXT_H
#define DCONN_UCX_CONTEXT_H

#include <ucp/api/ucp.h>

#include <dconn/backend.h>

struct context {
	ucp_context_h ucp;
	ucp_worker_h worker; /* one thread at a time */
};

/* Blocks. On failure nothing is left to close. */
bool context_open(struct context *context, const struct dconn_host *host,
		  struct dconn_error *error);
/* May run the callbacks of requests that are still pending. Accepts one that is not open. */
void context_close(struct context *context);

#endif
