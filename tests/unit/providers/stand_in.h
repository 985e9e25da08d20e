/*
 * The ofi backend, on stand-ins for providers whose hardware is not here. Each is libfabric's tcp
 * provider on loopback under another name. Those for efa and opx demand and lack what their source
 * does. A breach of a stand-in's rules aborts.
 */
#ifndef DCONN_TESTS_STAND_IN_H
#define DCONN_TESTS_STAND_IN_H

#include <stdatomic.h>

struct stand_in {
	/*
	 * What fi_getinfo() offers, in order, up to a NULL: efa, opx, psm2 (here it gives no wait
	 * descriptor), cxi (here its endpoint will not open), psm3 (on sockets) or ucx.
	 */
	const char *offers[8];
	const char *_Atomic opened; /* the last whose endpoint was opened */
	atomic_bool makes_files;    /* in /dev/shm, for peers on its own machine */
	atomic_uint polls;
};

extern struct stand_in stand_in;

#endif
