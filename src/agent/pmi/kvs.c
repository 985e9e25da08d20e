#include "agent/pmi/kvs.h"

#include "agent/pmi/handlers.h"
#include "agent/pmi/store.h"

TAILQ_HEAD(entry_list, pmi_entry);

static struct {
	struct pmi_store store;
	uint64_t clock;
	struct entry_list put_here; /* by `put_here_at`, the latest first */
	size_t unshared_size;       /* put since the last barrier began */
} space = { .put_here = TAILQ_HEAD_INITIALIZER(space.put_here) };

void pmi_kvs_put(const char *key, const char *value)
{
	struct pmi_entry *entry = pmi_store_put(&space.store, key, value);

	if (entry->put_here_at)
		TAILQ_REMOVE(&space.put_here, entry, by_put);
	TAILQ_INSERT_HEAD(&space.put_here, entry, by_put);
	entry->version = entry->put_here_at = ++space.clock;
	space.unshared_size += strlen(key) + strlen(value);
}

const char *pmi_kvs_get(const char *key)
{
	return pmi_store_get(&space.store, key);
}

uint64_t pmi_kvs_export(uint64_t since, struct writer *puts)
{
	for (const struct pmi_entry *entry = TAILQ_FIRST(&space.put_here);
	     entry && entry->put_here_at > since; entry = TAILQ_NEXT(entry, by_put)) {
		write_u64(puts, entry->version);
		write_text(puts, entry->key);
		write_text(puts, entry->value);
	}
	space.unshared_size = 0;
	return space.clock;
}

/* Two nodes may give one key the same version. The text then decides, so that all nodes agree. */
static bool replaces(const struct pmi_entry *known, uint64_t version, const char *value)
{
	return !known || version > known->version ||
	       (version == known->version && strcmp(value, known->value) > 0);
}

void pmi_kvs_merge(struct bytes puts)
{
	struct reader reader = reader_of(puts);

	while (reader.rest.size && !reader.failed) {
		const uint64_t version = read_u64(&reader);
		const char *key = read_text(&reader);
		const char *value = read_text(&reader);

		if (reader.failed || !replaces(pmi_store_find(&space.store, key), version, value))
			continue;
		pmi_store_put(&space.store, key, value)->version = version;
		if (version > space.clock)
			space.clock = version;
	}
}

/* Refuses the call if not. */
static bool is_for_this_job(struct pmi_call *call)
{
	const char *job =
		pmi_value(&call->request, call->request.version == PMI_1 ? "kvsname" : "jobid");

	if (!job || !job[0] || strcmp(job, pmi_job_name(call->session)) == 0)
		return true;
	pmi_refuse(call, "the keys of another job (%s) are not supported", job);
	return false;
}

bool pmi_admit_put(struct pmi_call *call, size_t used)
{
	if (strlen(pmi_value(&call->request, "key")) > PMI_MAX_KEY)
		pmi_refuse(call, "a key is longer than %d bytes", PMI_MAX_KEY);
	else if (strlen(pmi_value(&call->request, "value")) > PMI_MAX_VALUE)
		pmi_refuse(call, "a value is longer than %d bytes", PMI_MAX_VALUE);
	else if (used >= (size_t)PMI_MAX_PUT_MIB << 20)
		pmi_refuse(call, "this node's ranks have put more than %d MiB", PMI_MAX_PUT_MIB);
	else
		return true;
	return false;
}

void pmi_on_put(struct pmi_call *call)
{
	const char *key = pmi_value(&call->request, "key"),
		   *value = pmi_value(&call->request, "value");
	struct pmi_session *session = call->session;

	if (!is_for_this_job(call) ||
	    !pmi_admit_put(call, session->is_apart ? session->put_size : space.unshared_size))
		return;
	if (session->is_apart) {
		pmi_store_put(&session->keys, key, value);
		session->put_size += strlen(key) + strlen(value);
	} else {
		pmi_kvs_put(key, value);
	}
	pmi_answer(call, NULL, 0);
}

void pmi_on_get(struct pmi_call *call)
{
	const char *key = pmi_value(&call->request, "key");
	const char *value = call->session->is_apart ? pmi_store_get(&call->session->keys, key)
						    : pmi_kvs_get(key);

	if (!value)
		value = pmi_parent_preput(key);
	if (!value)
		value = pmi_job_attribute(key);
	if (is_for_this_job(call))
		pmi_answer_get(call, value);
}
