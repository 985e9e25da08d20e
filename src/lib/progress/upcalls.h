/* What a backend calls: the handlers of struct dconn_host, whose contracts are given there. */
#ifndef DCONN_LIB_PROGRESS_UPCALLS_H
#define DCONN_LIB_PROGRESS_UPCALLS_H

#include <dconn/backend.h>

bool upcall_admits(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE]);
bool upcall_received(struct dconn_host *host, struct dconn_link *link,
		     const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload);
void upcall_dropped(struct dconn_host *host, struct dconn_link *link, bool reached,
		    const char *why);

#endif
