/* The fuzzer of what describes a job: to an agent, in mpi.conf, and in srun's files. */
#include "job/job.h"
#include "job/host_list.h"

#include <unistd.h>

#include "../../plugins/slurm/multi_prog.h"
#include "common/layouts.h"
#include "job/rank_set.h"
#include "job/spawn_request.h"
#include "util/backend_list.h"

#define RANKS 64

INSTEAD_OF(access);

/* No path from an input is looked at. Every backend whose name begins with x is there. */
int instead_of_access(const char *path, int mode)
{
	const char *name = strrchr(path, '/');

	return name && name[1] == 'x' ? 0 : -1;
}

static void require_sound(const struct layout *layout)
{
	uint32_t listed = 0;

	for (dconn_node node = 0; node < layout->node_count; node++) {
		const struct rank_list list = layout_ranks_on(layout, node);

		require(layout->hosts[node] && list.count > 0);
		listed += list.count;
	}
	require(listed == layout->rank_count);
	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		const struct rank_list list = layout_ranks_on(layout, layout->node_of[rank]);

		require(rank_list_find(list, rank) < list.count);
		require(layout->app_of[rank] < layout->app_count);
	}
}

/* The description. */

static bool recode_job(struct bytes input, struct writer *output)
{
	struct dconn_error error = { "" };
	struct job job;
	const bool accepted = job_read(&job, input, &error);

	require(accepted == !error.text[0]);
	if (accepted) {
		require_sound(&job.layout);
		require(job.auth.node < job.layout.node_count);
		job_write(&job, output);
	}
	layout_free(&job.layout);
	return accepted;
}

static void run_job(struct bytes input)
{
	require_round_trip(recode_job, input);
}

static void sow_job(uint32_t nodes, uint32_t ranks)
{
	struct job job = { .step_name = "17.0",
			   .nspace = "slurm.17.0",
			   .launcher = "srun",
			   .layout = layout_finished(nodes, ranks),
			   .auth = { .node = nodes - 1, .credential = BYTES(1, 2, 3) },
			   .server_dir = "/spool",
			   .scratch_dir = "/scratch",
			   .ports = { 60001, 63000 },
			   .site = { [1] = "tcp" } };
	struct writer seed = { 0 }, again = { 0 };

	job_write(&job, &seed);
	require(recode_job(writer_bytes(&seed), &again));
	require(bytes_equal(writer_bytes(&seed), writer_bytes(&again)));
	sow(&seed);
	writer_free(&again);
	layout_free(&job.layout);
}

static void sow_jobs(void)
{
	sow_job(1, 1);
	sow_job(3, 7);
}

/* The order of a spawn. */

static void require_a_host_for_each_rank(const struct spawn_app *app)
{
	struct host_list hosts;
	uint64_t placed = 0;

	require(host_list_open(&hosts, app->hosts, app->size, NULL));
	while (host_list_next(&hosts))
		placed += hosts.share;
	require(placed == app->size);
}

static bool recode_order(struct bytes input, struct writer *output)
{
	struct dconn_error error = { "" };
	struct spawn_request order;
	const bool accepted = spawn_request_read(&order, input, &error);

	require(accepted == !error.text[0]);
	if (accepted) {
		require(order.rank_count > 0 && order.rank_count <= MAX_RANKS);
		require(spawn_request_app_of(&order, order.rank_count - 1) == order.app_count - 1);
		for (uint32_t i = 0; i < order.app_count; i++)
			if (order.apps[i].hosts[0])
				require_a_host_for_each_rank(&order.apps[i]);
		spawn_request_write(&order, output);
	}
	spawn_request_free(&order);
	return accepted;
}

static void run_order(struct bytes input)
{
	require_round_trip(recode_order, input);
}

static void sow_order(void)
{
	const char *argv[] = { "a", "", "b c", NULL }, *env[] = { "A=1", NULL };
	struct spawn_app apps[] = { { 1, "a", "", argv, NULL, "" },
				    { 3, "/bin/a", "/", argv, env, "n1:2,n2" } };
	struct writer seed = { 0 }, again = { 0 };

	spawn_request_write(
		&(struct spawn_request){ "slurm.17.0", 1, COUNT_OF(apps), .apps = apps }, &seed);
	require(recode_order(writer_bytes(&seed), &again));
	sow(&seed);
	writer_free(&again);
}

/* Sets of ranks. A set that is accepted is the one way to write its ranks. */

static void run_rank_set(struct bytes input)
{
	struct reader reader = reader_of(input);
	struct writer output = { 0 };
	struct rank_set set, rebuilt;
	uint32_t ranks[RANKS + 1];
	size_t count = 0;

	rank_set_read(&set, &reader, RANKS);
	require(!reader.failed || !set.runs);
	if (reader.failed)
		return;
	for (uint32_t rank = RANKS + 1; rank-- > 0;)
		if (rank_set_has(&set, rank))
			ranks[count++] = rank;
	require(count ? ranks[0] < RANKS : !set.run_count);
	rebuilt = rank_set_of(ranks, count);
	rank_set_write(&rebuilt, &output);
	input.size -= reader.rest.size;
	require(bytes_equal(input, writer_bytes(&output)));
	writer_free(&output);
	rank_set_free(&rebuilt);
	rank_set_free(&set);
}

static void sow_rank_set(void)
{
	uint32_t ranks[] = { 0, 1, 2, 5, 9, 10, RANKS - 1 };
	struct writer seed = { 0 };
	struct rank_set set;

	set = rank_set_of(ranks, COUNT_OF(ranks));
	rank_set_write(&set, &seed);
	sow(&seed);
	rank_set_free(&set);
}

/* Settings: a step gives the value of the setting that is its kind. */

static char *site[SETTING_COUNT];

static void take_setting(struct step step)
{
	free(site[step.kind % SETTING_COUNT]);
	site[step.kind % SETTING_COUNT] = bytes_as_text(step.body.rest);
}

/* libdconn parses these again, and must not refuse them then. */
static void require_usable(const struct settings *settings)
{
	struct backend_list list;
	struct device_spec spec;

	require(backend_list_parse(settings->backends, settings->backend_dir, &list, NULL));
	require(list.count > 0 && list.count <= MAX_BACKENDS);
	require(!settings->device[0] || device_spec_parse(settings->device, &spec, NULL));
	require(settings->connect_timeout > 0);
}

static void run_settings(struct bytes input)
{
	struct dconn_error error = { "" };
	struct settings settings;

	script_play(input, take_setting);
	if (settings_load(&settings, (const char *const *)site, &error))
		require_usable(&settings);
	else
		require(strstr(error.text, " in mpi.conf "));
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		free(site[i]);
		site[i] = NULL;
	}
}

static void sow_setting(uint8_t index, const char *value)
{
	struct writer seed = { 0 };

	script_add(&seed, index, 0, (struct bytes){ (const uint8_t *)value, strlen(value) });
	sow(&seed);
}

static void sow_settings(void)
{
	static const char *const values[] = { " TCP, xa auto ", "mlx5_0:1:3", "off", "86400" };
	char longest[PATH_MAX] = "";

	for (uint8_t i = 0; i < (uint8_t)SETTING_COUNT; i++) {
		sow_setting(i, setting_table[i].preset);
		for (size_t v = 0; v < COUNT_OF(values); v++)
			sow_setting(i, values[v]);
	}
	sow_setting(0, memset(longest, 'a', sizeof(longest) - 1));
}

/* A --multi-prog file. Its applications are numbered with no gap. */

static void run_multi_prog(struct bytes input)
{
	struct layout layout = layout_dealt(2, RANKS);
	char *text = bytes_as_text(input);
	bool has_rank[RANKS] = { false };

	multi_prog_assign(text, &layout);
	require(layout_finish(&layout, NULL));
	require_sound(&layout);
	for (uint32_t rank = 0; rank < RANKS; rank++)
		has_rank[layout.app_of[rank]] = true;
	for (uint32_t app = 0; app < layout.app_count; app++)
		require(has_rank[app]);
	layout_free(&layout);
	free(text);
}

static void sow_multi_prog(void)
{
	sow_text("# a comment\n0,4-7 ./a\n 1-2 ./b \\\n3 goes on\n\n* ./c\n");
}

/* The contact in a launch message. */

static void run_contact(struct bytes input)
{
	char *text = bytes_as_text(input);
	struct contact contact, again;

	if (contact_parse(text, &contact)) {
		require(contact.port && contact_parse(contact_text(&contact).text, &again));
		require(again.port == contact.port);
		require(memcmp(&again.head_key, &contact.head_key, sizeof(contact.head_key)) == 0);
	}
	free(text);
}

static void sow_contact(void)
{
	sow_text(contact_text(&(struct contact){ 60001, { { 0xab, 0xcd } } }).text);
}

const char fuzzer_name[] = "job";
const struct part *const fuzzer_parts[MOST_PARTS] = {
	&(const struct part){ .run = run_job, .make_seeds = sow_jobs },
	&(const struct part){ .run = run_order, .make_seeds = sow_order },
	&(const struct part){ .run = run_rank_set, .make_seeds = sow_rank_set },
	&(const struct part){ .run = run_settings, .make_seeds = sow_settings },
	&(const struct part){ .run = run_multi_prog, .make_seeds = sow_multi_prog },
	&(const struct part){ .run = run_contact, .make_seeds = sow_contact },
};
