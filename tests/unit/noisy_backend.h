/* The backend "noisy": tcp, but it flips a bit in the payloads that a test asks for. */
#ifndef DCONN_TESTS_NOISY_BACKEND_H
#define DCONN_TESTS_NOISY_BACKEND_H

#include <stdatomic.h>

/* For the whole process. */
struct noisy {
	atomic_size_t least_size; /* smaller payloads are left alone, and not counted */
	atomic_int spared;        /* payloads that are yet to pass before the damage begins */
	atomic_int doomed;        /* payloads that are yet to be damaged */
	atomic_uint damaged;
	/* Frames that a thread of the pool has written. */
	atomic_uint payloads_from_pool, receipts_from_pool;
};

extern struct noisy noisy;

#endif
