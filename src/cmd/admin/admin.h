/* The commands for a node's admin. Each returns its exit status. */
#ifndef DCONN_CMD_ADMIN_ADMIN_H
#define DCONN_CMD_ADMIN_ADMIN_H

int config_command(void);
int check_command(void);

#endif
