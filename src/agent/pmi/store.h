/* A map from text to text. */
#ifndef DCONN_AGENT_PMI_STORE_H
#define DCONN_AGENT_PMI_STORE_H

#include <stddef.h>

/* Starts as { 0 }. */
struct pmi_store {
	void *entries; /* a tsearch() tree */
	size_t size;   /* of all keys and values */
};

/* Copies both. A later value replaces an earlier one. */
void pmi_store_put(struct pmi_store *store, const char *key, const char *value);
/* NULL if there is none. It lasts until the next put. */
const char *pmi_store_get(const struct pmi_store *store, const char *key);

#endif
