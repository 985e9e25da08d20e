/*
 * The job's key-value space. Each node has a copy, so a get is local, and barriers carry the puts.
 *
 * Barriers of different groups end in any order, and may bring a value twice. So each put has a
 * version from a Lamport clock, and a node keeps the highest that it has seen. Main thread.
 */
#ifndef DCONN_AGENT_PMI_KVS_H
#define DCONN_AGENT_PMI_KVS_H

#include "util/wire.h"

void pmi_kvs_put(const char *key, const char *value);
/* NULL if there is none. It lasts until the next put or merge. */
const char *pmi_kvs_get(const char *key);
/*
 * Writes the keys that this node's ranks have put after `since`, which is 0 or an earlier result.
 * Returns the time now.
 */
uint64_t pmi_kvs_export(uint64_t since, struct writer *puts);
/* Takes in what any number of nodes have exported, joined. */
void pmi_kvs_merge(struct bytes puts);

#endif
