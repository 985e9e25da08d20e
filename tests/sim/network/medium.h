/* The ways between two nodes: four simulated backends, and the sideband. */
#ifndef DCONN_SIM_NETWORK_MEDIUM_H
#define DCONN_SIM_NETWORK_MEDIUM_H

enum medium {
	MEDIUM_STREAM,   /* two-sided, in order, no native memory: as tcp */
	MEDIUM_QUEUES,   /* two-sided, native memory that can be revoked: as verbs */
	MEDIUM_DATAGRAM, /* one-sided, no native memory */
	MEDIUM_ENDPOINT, /* one-sided, native memory that cannot be revoked: as ucx and ofi */
	MEDIUM_SIDEBAND,
	MEDIA,
	BACKENDS = MEDIUM_SIDEBAND,
};

/* Sets of media have a bit for each. */
#define ALL_BACKENDS ((1U << BACKENDS) - 1)
#define ALL_MEDIA ((1U << MEDIA) - 1)

const char *medium_name(enum medium medium);

#endif
