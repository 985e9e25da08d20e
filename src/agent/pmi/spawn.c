/*
 * PMI's spawn. The parent's job name, and the keys that it gives its children, reach their agents
 * in one variable: texts as on the wire, in base64.
 */
#include "agent/pmix/upcalls/spawn.h"

#include <sodium.h>
#include <unistd.h>

#include "agent/local/process.h"
#include "agent/pmi/handlers.h"
#include "agent/pmi/pmi.h"
#include "agent/pmi/spawn_request.h"
#include "agent/pmi/store.h"
#include "util/text.h"

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

static const char prefix[] = PMI_PARENT_VARIABLE "=";

static struct {
	char *job; /* NULL if there is no parent */
	struct pmi_store preputs;
} parent;

/* NAME=VALUE, which the caller frees. */
static char *pack_preput(const struct pmi_spawn_request *spawn)
{
	struct writer preput = { 0 };
	struct bytes written;
	char *variable;
	size_t size;

	write_text(&preput, this_agent.job.nspace);
	for (uint32_t i = 0; i < spawn->preput_count; i++) {
		write_text(&preput, spawn->preputs[i].name);
		write_text(&preput, spawn->preputs[i].value);
	}
	written = must_write(&preput);
	size = sodium_base64_encoded_len(written.size, BASE64);
	variable = must(malloc(strlen(prefix) + size));
	sodium_bin2base64(stpcpy(variable, prefix), size, written.data, written.size, BASE64);
	writer_free(&preput);
	return variable;
}

static bool read_preput(struct reader reader)
{
	parent.job = must(strdup(read_text(&reader)));
	while (reader.rest.size && !reader.failed) {
		const char *key = read_text(&reader);

		pmi_store_put(&parent.preputs, key, read_text(&reader));
	}
	return !reader.failed;
}

static void unpack_preput(const char *text)
{
	uint8_t *data = must(malloc(strlen(text)));
	size_t size;

	if (sodium_base642bin(data, strlen(text), text, strlen(text), NULL, &size, NULL, BASE64) ||
	    !read_preput(reader_of((struct bytes){ data, size })))
		agent_cannot("Unset it: only a spawn may set it.", "read " PMI_PARENT_VARIABLE);
	free(data);
}

void pmi_take_preput(const char *const *variables)
{
	for (; *variables && !parent.job; variables++)
		if (text_begins_with(*variables, prefix) && (*variables)[strlen(prefix)])
			unpack_preput(*variables + strlen(prefix));
}

const char *pmi_parent_job(void)
{
	return parent.job;
}

const char *pmi_parent_preput(const char *key)
{
	return pmi_store_get(&parent.preputs, key);
}

/* With no list of error codes, clients take all to be 0. */
static void on_spawned(void *call, pmix_status_t status, const char *cause, const char *nspace)
{
	if (status == PMIX_SUCCESS)
		pmi_answer(call, PMI_FIELDS({ "jobid", nspace }));
	else
		pmi_refuse(call, "%s", cause);
}

/* A client does not say where it works. We began where the tasks did, and the launcher may not. */
static void start(struct pmi_call *call, const struct pmi_spawn_request *spawn)
{
	struct spawn_app *apps = must(calloc(spawn->program_count, sizeof(*apps)));
	char *preput = pack_preput(spawn), *own_dir = getcwd(NULL, 0);
	const char *environment[] = { preput, NULL };

	for (uint32_t i = 0; i < spawn->program_count; i++) {
		const struct pmi_program *program = &spawn->programs[i];

		apps[i] = (struct spawn_app){ .size = program->rank_count,
					      .program = program->argv[0],
					      .dir = spawn_dir_from(own_dir, program->directory),
					      .argv = program->argv,
					      .env = environment,
					      .hosts = program->hosts ? program->hosts : "" };
	}
	spawn_start(call->session->rank, call->session->program, apps, spawn->program_count, 0,
		    on_spawned, call);
	for (uint32_t i = 0; i < spawn->program_count; i++)
		free((char *)apps[i].dir);
	free(own_dir);
	free(preput);
	free(apps);
}

void pmi_on_spawn(struct pmi_call *call)
{
	struct dconn_error error;
	struct pmi_spawn_request spawn;

	if (pmi_spawn_request_read(&spawn, &call->request, &error))
		start(call, &spawn);
	else
		pmi_refuse(call, "%s", error.text);
	pmi_spawn_request_free(&spawn);
}
