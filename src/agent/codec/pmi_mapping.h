/*
 * PMI_process_mapping: which ranks share a node. It is a list of blocks, each of them
 * (FIRST NODE,NODES,RANKS ON EACH), that repeats until all ranks are placed. Pure.
 */
#ifndef DCONN_AGENT_CODEC_PMI_MAPPING_H
#define DCONN_AGENT_CODEC_PMI_MAPPING_H

#include "job/layout.h"

/* MPICH 4.0 reads less of a value than it is told that one may have. */
#define PMI_MAPPING_SIZE 640

/* False if it does not fit. Clients then compare host names. */
bool pmi_mapping_of(const struct layout *layout, char text[PMI_MAPPING_SIZE]);

#endif
