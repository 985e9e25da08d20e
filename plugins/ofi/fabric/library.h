/*
 * libfabric, loaded on first need. It is not linked, because the libraries of some providers act as
 * they are loaded: Debian's take the handlers of six signals, and sleep for 0.2 s. This way we can
 * give the handlers back (signals.h), and ranking the backends costs nothing.
 *
 * These are the only functions that we need by name. The rest of the API is inline.
 */
#ifndef DCONN_OFI_LIBRARY_H
#define DCONN_OFI_LIBRARY_H

#include <stdbool.h>

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <dconn/dconn.h>

#define LIBRARY_API FI_VERSION(1, 11)

struct library {
	__typeof__(fi_getinfo) *getinfo;
	__typeof__(fi_dupinfo) *dupinfo;
	__typeof__(fi_freeinfo) *freeinfo;
	__typeof__(fi_fabric) *fabric;
	__typeof__(fi_strerror) *strerror;
};

/* Fixed once library_load() has succeeded. */
extern struct library libfabric;

/* Any thread. The first call blocks. */
bool library_load(struct dconn_error *error);

/* Closes an object of libfabric's, which may be NULL. */
#define CLOSE_FID(object) ((object) ? (void)fi_close(&(object)->fid) : (void)0)

#endif
