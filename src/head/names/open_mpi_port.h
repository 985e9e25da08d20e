/*
 * Open MPI's MPI_Comm_accept and MPI_Comm_connect, as they show in published names.
 *
 * A port is "JOB.RANK:TAG", where JOB is a hash of the server's namespace. The server publishes
 * "PORT:accept" and waits for "PORT:connect", and a client does the reverse. Each name lasts until
 * it is read. Nothing in that pairs the server with one client of
 * several, or shows that the server has ended, so the head has to know these keys.
 */
#ifndef DCONN_HEAD_NAMES_OPEN_MPI_PORT_H
#define DCONN_HEAD_NAMES_OPEN_MPI_PORT_H

#include <stdbool.h>
#include <stdint.h>

enum port_side {
	PORT_NONE, /* it is some other key */
	PORT_ACCEPT,
	PORT_CONNECT,
};

struct port_key {
	enum port_side side;
	uint32_t job;
	char connect_key[48]; /* of the same port */
};

struct port_key port_key_of(const char *key);
/* Whether Open MPI 4 or 5 gives the namespace that number. */
bool port_job_is(uint32_t job, const char *nspace);
/* The same for any step of that namespace's job whose number is near its own. */
bool port_job_is_near(uint32_t job, const char *nspace);

#endif
