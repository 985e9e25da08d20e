/* dconn summary: sums up the steps' records in slurmd's logs. */
#ifndef DCONN_CMD_SUMMARY_SUMMARY_H
#define DCONN_CMD_SUMMARY_SUMMARY_H

/* `paths` ends with NULL. With none, and for "-", it reads standard input. Returns the exit status.
 */
int summary_command(char *const *paths);

#endif
