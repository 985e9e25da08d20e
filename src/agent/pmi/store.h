/* A map from text to text. */
#ifndef DCONN_AGENT_PMI_STORE_H
#define DCONN_AGENT_PMI_STORE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

/* The store owns it, and never moves it. */
struct pmi_entry {
	const char *key; /* first: the key of the tree */
	char *value;

	/* For the store's user. They start as 0. */
	uint64_t version, put_here_at;
	TAILQ_ENTRY(pmi_entry) by_put;
};

/* Starts as { 0 }. */
struct pmi_store {
	void *entries; /* a tsearch() tree */
	size_t size;   /* of all keys and values */
};

/* Copies both. A later value replaces an earlier one. */
struct pmi_entry *pmi_store_put(struct pmi_store *store, const char *key, const char *value);
/* These two give NULL if there is none. A value lasts until the next put. */
const struct pmi_entry *pmi_store_find(const struct pmi_store *store, const char *key);
const char *pmi_store_get(const struct pmi_store *store, const char *key);
void pmi_store_free(struct pmi_store *store);

#endif
