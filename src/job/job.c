#include "job/job.h"

#include <stdlib.h>

#include "util/text.h"

static void auth_write(const struct auth *auth, struct writer *writer)
{
	write_raw(writer, &auth->head.ip, sizeof(auth->head.ip));
	write_u32(writer, auth->head.port);
	write_raw(writer, &auth->head_key, sizeof(auth->head_key));
	write_u32(writer, auth->node);
	write_raw(writer, &auth->node_key, sizeof(auth->node_key));
	write_bytes(writer, auth->credential);
	write_u64(writer, auth->issued_ms);
}

static uint16_t read_port(struct reader *reader)
{
	return (uint16_t)read_below(reader, UINT16_MAX + 1);
}

static void auth_read(struct auth *auth, struct reader *reader, uint32_t node_count)
{
	read_raw(reader, &auth->head.ip, sizeof(auth->head.ip));
	auth->head.port = read_port(reader);
	read_raw(reader, &auth->head_key, sizeof(auth->head_key));
	auth->node = read_below(reader, node_count);
	read_raw(reader, &auth->node_key, sizeof(auth->node_key));
	auth->credential = read_bytes(reader);
	auth->issued_ms = read_u64(reader);
}

/* Every release names itself first. */
void job_write(const struct job *job, struct writer *writer)
{
	release_write(&own_release, writer);
	layout_write(&job->layout, writer);
	auth_write(&job->auth, writer);
	write_text(writer, job->step_name);
	write_text(writer, job->nspace);
	write_text(writer, job->launcher);
	write_u32(writer, job->session);
	write_u32(writer, job->universe_size);
	write_text(writer, job->node_address ? job->node_address : "");
	write_text(writer, job->command ? job->command : "");
	write_text(writer, job->server_dir);
	write_text(writer, job->scratch_dir);
	write_text(writer, job->mounted_scratch_dir ? job->mounted_scratch_dir : "");
	write_u8(writer, job->oversubscribed);
	write_u8(writer, job->simulated);
	write_u8(writer, job->spawned);
	write_u32(writer, job->verbosity);
	write_u32(writer, job->ports.first);
	write_u32(writer, job->ports.last);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		write_text(writer, job->site[i] ? job->site[i] : "");
	write_text(writer, job->misspelt_keys ? job->misspelt_keys : "");
}

bool job_read(struct job *job, struct bytes bytes, struct dconn_error *error)
{
	struct reader reader = reader_of(bytes);

	*job = (struct job){ .launcher_release = release_read(&reader) };
	if (!release_is_compatible(&job->launcher_release))
		return error_set(error, "its launcher has another protocol");
	if (!layout_read(&job->layout, &reader, error))
		return false;
	auth_read(&job->auth, &reader, job->layout.node_count);
	job->step_name = read_text(&reader);
	job->nspace = read_text(&reader);
	job->launcher = read_text(&reader);
	job->session = read_u32(&reader);
	job->universe_size = read_u32(&reader);
	job->node_address = read_text(&reader);
	job->command = read_text(&reader);
	job->server_dir = read_text(&reader);
	job->scratch_dir = read_text(&reader);
	job->mounted_scratch_dir = read_text(&reader);
	job->oversubscribed = read_u8(&reader);
	job->simulated = read_u8(&reader);
	job->spawned = read_u8(&reader);
	job->verbosity = read_below(&reader, VERBOSITY_DEBUG + 1);
	job->ports.first = read_port(&reader);
	job->ports.last = read_port(&reader);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		job->site[i] = read_text(&reader);
	job->misspelt_keys = read_text(&reader);
	return reader_done(&reader) || error_set(error, "the job description is malformed");
}

char *job_join_command(char *const *words, size_t count)
{
	size_t size = 0, used = 0;
	char *command, *end;

	while (words && used < count && words[used])
		size += strlen(words[used++]) + 1;
	command = size ? malloc(size) : NULL;
	if (!command)
		return NULL;
	end = stpcpy(command, words[0]);
	for (size_t i = 1; i < used; i++)
		end = stpcpy(stpcpy(end, " "), words[i]);
	return command;
}
