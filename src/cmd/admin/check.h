/* The parts of dconn check. Each prints its findings. */
#ifndef DCONN_CMD_ADMIN_CHECK_H
#define DCONN_CMD_ADMIN_CHECK_H

#include <sys/resource.h>

#include "cmd/admin/site.h"
#include "cmd/check/finding.h"
#include "net/socket.h"

struct node_facts {
	struct site site;
	struct settings settings;
	pid_t slurmd;              /* 0 unless it runs here */
	struct rlimit memory_lock; /* that an agent would have */
	struct port_range ports;
};

/* slurm.c. The first fills in `slurmd`. */
void check_find_slurmd(struct node_facts *facts);
void check_slurm(const struct node_facts *facts);

/* room.c. The first fills in `ports`. */
void check_ports(struct node_facts *facts);
void check_reach(const char *subject, const char *path);
void check_directories(const struct node_facts *facts);

/* network.c. The first fills in `memory_lock`. */
void check_memory_lock(struct node_facts *facts);
void check_devices(void);
void check_interface(const struct node_facts *facts);
void check_backends(const struct node_facts *facts);

#endif
