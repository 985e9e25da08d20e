#ifndef DCONN_SLURM_MULTI_PROG_H
#define DCONN_SLURM_MULTI_PROG_H

#include "job/layout.h"

/*
 * Makes an application of each line of a --multi-prog file that gets a rank, numbered in the
 * file's order. As in Slurm, a rank goes to the first line that names it.
 */
void multi_prog_assign(const char *file_text, struct layout *layout);

#endif
