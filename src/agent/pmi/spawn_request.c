#include "agent/pmi/spawn_request.h"

#include <ctype.h>

#include "util/must.h"
#include "util/text.h"

/* The names of the fields. Those from `argument` on are followed by a number. */
struct dialect {
	const char *start, *program, *rank_count;
	const char *argument, *preput_key, *preput_value, *hint_key, *hint_value;
};

static const struct dialect dialects[] = {
	[PMI_1] = { "mcmd", "execname", "nprocs", "arg", "preput_key_", "preput_val_", "info_key_",
		    "info_val_" },
	[PMI_2] = { "subcmd", "subcmd", "maxprocs", "argv", "ppkey", "ppval", "infokey",
		    "infoval" },
};

struct reading {
	const struct dialect *dialect;
	struct pmi_spawn_request *spawn;
	struct pmi_program *program; /* the latest; NULL before the first */
	uint32_t word_count;
};

static bool is_named(const struct pmi_field *field, const char *name)
{
	return strcmp(field->name, name) == 0;
}

static bool is_numbered(const struct pmi_field *field, const char *prefix)
{
	return text_begins_with(field->name, prefix) &&
	       isdigit((unsigned char)field->name[strlen(prefix)]);
}

static void start_program(struct reading *reading)
{
	reading->word_count++; /* leaves the NULL that ends the last */
	reading->program = &reading->spawn->programs[reading->spawn->program_count++];
	reading->program->argv = &reading->spawn->words[reading->word_count++];
}

static void take_hint(struct pmi_program *program, const char *key, const char *value)
{
	if (strcmp(key, "wdir") == 0)
		program->directory = value;
	else if (strcmp(key, "host") == 0 || strcmp(key, "hosts") == 0)
		program->hosts = value;
}

/* `field` is not the first of its message: a value comes straight after its key. */
static void read_program_field(struct reading *reading, const struct pmi_field *field)
{
	const struct dialect *dialect = reading->dialect;
	struct pmi_program *program = reading->program;

	if (is_named(field, dialect->program))
		program->argv[0] = field->value;
	else if (is_named(field, dialect->rank_count))
		text_to_number(field->value, 1, INT32_MAX, &program->rank_count);
	else if (is_numbered(field, dialect->argument))
		reading->spawn->words[reading->word_count++] = field->value;
	else if (is_numbered(field, dialect->hint_value) &&
		 is_numbered(field - 1, dialect->hint_key))
		take_hint(program, field[-1].value, field->value);
}

static void read_fields(struct reading *reading, const struct pmi_message *message)
{
	const struct dialect *dialect = reading->dialect;
	struct pmi_spawn_request *spawn = reading->spawn;

	for (uint32_t i = 0; i < message->field_count; i++) {
		const struct pmi_field *field = &message->fields[i];

		if (is_named(field, dialect->start))
			start_program(reading);
		if (i == 0)
			continue;
		if (is_numbered(field, dialect->preput_value) &&
		    is_numbered(field - 1, dialect->preput_key))
			spawn->preputs[spawn->preput_count++] =
				(struct pmi_field){ field[-1].value, field->value };
		else if (reading->program)
			read_program_field(reading, field);
	}
}

static bool check(const struct pmi_spawn_request *spawn, struct dconn_error *error)
{
	for (uint32_t i = 0; i < spawn->program_count; i++) {
		if (!spawn->programs[i].argv[0])
			return error_set(error, "program %u of a spawn has no name", i + 1);
		if (!spawn->programs[i].rank_count)
			return error_set(error, "program %u of a spawn has no count above 0",
					 i + 1);
	}
	return spawn->program_count || error_set(error, "a spawn has no program");
}

bool pmi_spawn_request_read(struct pmi_spawn_request *spawn, const struct pmi_message *message,
			    struct dconn_error *error)
{
	*spawn = (struct pmi_spawn_request){
		.programs = must(calloc(message->field_count, sizeof(*spawn->programs))),
		.preputs = must(calloc(message->field_count, sizeof(*spawn->preputs))),
		.words = must(calloc(2 * (size_t)message->field_count + 1, sizeof(*spawn->words))),
	};
	read_fields(&(struct reading){ .dialect = &dialects[message->version], .spawn = spawn },
		    message);
	return check(spawn, error);
}

void pmi_spawn_request_free(struct pmi_spawn_request *spawn)
{
	free(spawn->programs);
	free(spawn->preputs);
	free(spawn->words);
}
