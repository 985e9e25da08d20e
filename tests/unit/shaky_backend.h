/* The backend "shaky": tcp, with faults that a test switches on for the whole process. */
#ifndef DCONN_TESTS_SHAKY_BACKEND_H
#define DCONN_TESTS_SHAKY_BACKEND_H

#include <stdatomic.h>

struct shaky {
	atomic_int refusals;      /* dials that are yet to be refused */
	atomic_bool mute;         /* frames are lost without a word */
	atomic_bool accepts_fail; /* a link fails as soon as it has been accepted */
	atomic_int failed_opens;  /* opens that are yet to fail */
	atomic_uint dials;
};

extern struct shaky shaky;

#endif
