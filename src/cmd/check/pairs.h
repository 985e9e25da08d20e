/* How dconn check hands over to the program that tries the backends between the nodes. */
#ifndef DCONN_CMD_CHECK_PAIRS_H
#define DCONN_CMD_CHECK_PAIRS_H

/* dconn-bench does that when it is run by this name. */
#define PAIRS_NAME "dconn-pairs"

/* Each is a number. */
enum pairs_argument {
	PAIRS_FIRST_PORT,
	PAIRS_LAST_PORT,
	PAIRS_FAULTS, /* that this rank has found on its node */
	PAIRS_ARGUMENTS,
};

#endif
