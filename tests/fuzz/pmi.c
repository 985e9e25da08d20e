/* The fuzzer of PMI: what a rank writes to its PMI_FD, and the mapping that it is told. */
#include "agent/codec/pmi_mapping.h"
#include "agent/pmi/group.h"
#include "agent/pmi/spawn_request.h"
#include "common/fuzz.h"

static void require_same(const struct pmi_message *a, const struct pmi_message *b)
{
	require(a->version == b->version && a->field_count == b->field_count);
	for (uint32_t i = 0; i < a->field_count; i++) {
		require(strcmp(a->fields[i].name, b->fields[i].name) == 0);
		require(strcmp(a->fields[i].value, b->fields[i].value) == 0);
	}
}

static void require_parses_as(struct bytes input, const struct pmi_message *expected)
{
	uint8_t *copy = bytes_copy(input);
	struct pmi_message message;
	size_t size;

	require(pmi_parse((struct bytes){ copy, input.size }, &message, &size, NULL) == PMI_PARSED);
	require(size == input.size);
	require_same(&message, expected);
	pmi_message_free(&message);
	free(copy);
}

static void require_incomplete(struct bytes input)
{
	struct pmi_message message;
	size_t size;

	require(pmi_parse(input, &message, &size, NULL) == PMI_INCOMPLETE);
}

/* Names are written as they are, since ours never have a separator. */
static void require_survives_writing(const struct pmi_message *message)
{
	char *text;
	size_t size;

	for (uint32_t i = 0; i < message->field_count; i++)
		if (strchr(message->fields[i].name, ';'))
			return;
	text = malloc(pmi_room_for(message->fields, message->field_count));
	require(text);
	size = pmi_write(PMI_2, message->fields, message->field_count, text);
	require(size);
	require_parses_as((struct bytes){ (const uint8_t *)text, size }, message);
	free(text);
}

static void require_sound_order(const struct pmi_message *message)
{
	struct pmi_spawn_request order;
	uint32_t words = 0;

	if (pmi_spawn_request_read(&order, message, NULL)) {
		for (uint32_t i = 0; i < order.program_count; i++) {
			require(order.programs[i].argv[0] && order.programs[i].rank_count);
			for (const char **word = order.programs[i].argv; *word; word++)
				words++;
		}
		require(words && words + order.preput_count <= message->field_count);
	}
	pmi_spawn_request_free(&order);
}

/* As rank 1 of three, of which the first two share a node. */
static void require_sound_group(const char *text)
{
	const struct layout layout = { .node_count = 2,
				       .rank_count = 3,
				       .node_of = (uint32_t[]){ 0, 0, 1 },
				       .by_node = (uint32_t[]){ 0, 1, 2 },
				       .first_of = (uint32_t[]){ 0, 2, 3 } };
	struct pmi_group group;

	if (!pmi_group_read(&group, text, &layout, 1, NULL))
		return;
	require(group.ranks.run_count == 1 && group.ranks.runs[0].end <= layout.rank_count);
	require(rank_set_has(&group.ranks, 1) && strcmp(group.tag, pmi_group_tag(text)) == 0);
	rank_set_free(&group.ranks);
}

static size_t limit_for(struct bytes input)
{
	static const char barrier[] = "cmd=barrier_in ";

	return input.size >= strlen(barrier) && memcmp(input.data, barrier, strlen(barrier)) == 0
		       ? PMI_MAX_BARRIER_MESSAGE
		       : PMI_MAX_MESSAGE;
}

static void check_message(struct bytes input, const struct pmi_message *message)
{
	char *text = strdup(message->fields[message->field_count - 1].value);

	require(input.size <= limit_for(input) && pmi_command(message));
	require_parses_as(input, message);
	require_incomplete((struct bytes){ input.data, input.size - 1 });
	require_incomplete((struct bytes){ input.data, input.size / 2 });
	if (message->version == PMI_2)
		require_survives_writing(message);
	require_sound_order(message);
	require_sound_group(text);
	pmi_unescape(text);
	free(text);
}

static void run_stream(struct bytes input)
{
	struct dconn_error error = { "" };
	enum pmi_parse_result result;
	struct pmi_message message;
	size_t size;

	while ((result = pmi_parse(input, &message, &size, &error)) == PMI_PARSED) {
		require(size && size <= input.size);
		check_message((struct bytes){ input.data, size }, &message);
		pmi_message_free(&message);
		input = (struct bytes){ input.data + size, input.size - size };
	}
	require(result == PMI_MALFORMED ? error.text[0] : input.size < limit_for(input));
}

static void sow_streams(void)
{
	sow_text("cmd=init pmi_version=1 pmi_subversion=1\n"
		 "cmd=put kvsname=job key=a\\ b value=c d=\\\ncmd=barrier_in\n"
		 "cmd=abort exitcode=42 message=in two words \n");
	sow_text("mcmd=spawn\nnprocs=2\nexecname=a\ntotspawns=2\nspawnssofar=1\narg1=b c\n"
		 "preput_key_0=k\npreput_val_0=v\ninfo_key_0=wdir\ninfo_val_0=/\nendcmd\n"
		 "mcmd=spawn\nnprocs=1\nexecname=d\ntotspawns=2\nspawnssofar=2\nendcmd\n");
	sow_text("30    cmd=kvs-put;key=a;value=b;;;;;    14cmd=kvs-fence;");
	sow_text("86    cmd=spawn;ppkey0=k;ppval0=v;subcmd=a;maxprocs=2;argv0=bcdefg;"
		 "infokey0=wdir;infoval0=/;");
	sow_text("cmd=barrier_in group=2,1,1:77\ncmd=barrier_in group=NODE:0\n"
		 "cmd=barrier_in group=WORLD\ncmd=barrier_in group=1,3:\n");
	sow_text("cmd=get key\n=\n");
	sow_text("999999");
}

/* Expands the blocks as a client does. Its nodes must be the layout's, under other numbers. */
static void require_maps(const char *mapping, const struct layout *layout)
{
	uint32_t number_of[UINT8_MAX + 1], seen = 0, rank = 0;
	const char *at = mapping + strlen("(vector");

	while (rank < layout->rank_count) {
		char *end;
		unsigned long first = strtoul(at + 2, &end, 10), nodes = strtoul(end + 1, &end, 10),
			      each = strtoul(end + 1, &end, 10);

		require(nodes && each && *end == ')');
		for (unsigned long i = 0; i < nodes * each && rank < layout->rank_count;
		     i++, rank++) {
			uint32_t node = layout->node_of[rank];

			if (layout_ranks_on(layout, node).ranks[0] == rank)
				number_of[node] = seen++;
			require(number_of[node] == first + i / each);
		}
		at = end[1] == ')' ? mapping + strlen("(vector") : end + 1;
	}
}

/* Each byte is a rank's node. */
static void run_mapping(struct bytes input)
{
	char mapping[PMI_MAPPING_SIZE];
	uint32_t node_count = 0;
	struct layout layout;

	for (size_t i = 0; i < input.size; i++)
		if (input.data[i] >= node_count)
			node_count = input.data[i] + 1U;
	if (layout_init(&layout, node_count, (uint32_t)input.size, NULL)) {
		for (dconn_node node = 0; node < node_count; node++)
			layout.hosts[node] = strdup("n");
		for (size_t i = 0; i < input.size; i++)
			layout.node_of[i] = input.data[i];
		if (layout_finish(&layout, NULL) && pmi_mapping_of(&layout, mapping))
			require_maps(mapping, &layout);
	}
	layout_free(&layout);
}

static void sow_mappings(void)
{
	sow_bytes(BYTES(0, 0, 1, 1, 2));
	sow_bytes(BYTES(0, 1, 2, 0, 1, 2, 0));
	sow_bytes(BYTES(2, 2, 0, 1, 2, 1, 1));
}

const char fuzzer_name[] = "pmi";
const struct part *const fuzzer_parts[MOST_PARTS] = {
	&(const struct part){ .run = run_stream, .make_seeds = sow_streams },
	&(const struct part){ .run = run_mapping, .make_seeds = sow_mappings },
};
