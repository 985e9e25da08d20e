/* Which of libfabric's providers and devices to use. FI_PROVIDER narrows the choice. */
#ifndef DCONN_OFI_PROVIDER_H
#define DCONN_OFI_PROVIDER_H

#include <dconn/backend.h>

#include "library.h"
#include "net/socket.h"

/* The mode bits that we support, and so that a provider may require. */
#define PROVIDER_MODE (FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV)
#define PROVIDER_MR_MODE \
	(FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT)

/* The offers worth a try, best first: a list for libfabric.freeinfo(). NULL if there is none. */
struct fi_info *provider_list(const struct dconn_host *host, struct dconn_error *error);
/* Whether it is one of libfabric's own TCP providers, whose address and port we choose. */
bool provider_uses_sockets(const struct fi_info *info);
/* Whether it is known to open no socket. For some providers this and the last are both false. */
bool provider_is_fabric(const struct fi_info *info);
/* Whether it is known to lack a wait descriptor that signals all its work. */
bool provider_must_be_polled(const struct fi_info *info);
/* Whether messages from one peer also complete in the order in which they were sent. */
bool provider_keeps_order(const struct fi_info *info);
/* Reads a name in the provider's format. False if that is not an IP address and a port. */
bool provider_endpoint(const struct fi_info *info, const void *name, size_t size,
		       struct endpoint *endpoint);
/* For a provider whose own address is an IP address. */
void provider_set_port(struct fi_info *info, uint16_t port);

#endif
