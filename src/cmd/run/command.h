/* The command dconn run, which is also dconn-mpiexec. */
#ifndef DCONN_CMD_RUN_COMMAND_H
#define DCONN_CMD_RUN_COMMAND_H

/* The options begin at argv[1]. Returns the exit status. */
int run_command(int argc, char **argv);

#endif
