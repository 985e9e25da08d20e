/* Checks of connect, groups and spawn. Those named "child-..." are what the others spawn. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

#define ODD_TEXT "a b;$(x) \"*\"\n'"

static void expect(bool holds, const char *what)
{
	if (!holds)
		fail(what, "not as expected");
}

static pmix_value_t *get(const pmix_proc_t *proc, const char *key)
{
	pmix_value_t *value;

	must(PMIx_Get(proc, key, NULL, 0, &value), key);
	return value;
}

static void put(const char *key, pmix_value_t value)
{
	MUST(PMIx_Put(PMIX_GLOBAL, key, &value));
	MUST(PMIx_Commit());
}

static pmix_info_t one_second(void)
{
	return (pmix_info_t){ PMIX_TIMEOUT, .value = { PMIX_INT, .data.integer = 1 } };
}

static pmix_proc_t all_of(const char *nspace)
{
	pmix_proc_t proc;

	PMIX_LOAD_PROCID(&proc, nspace, PMIX_RANK_WILDCARD);
	return proc;
}

/* The ranks that are odd, or even, as this one is. */
static size_t own_half(pmix_proc_t **procs)
{
	size_t count = 0;

	*procs = allocate(size, sizeof(**procs));
	for (uint32_t rank = self.rank % 2; rank < size; rank += 2)
		(*procs)[count++] = proc_of(rank);
	return count;
}

static size_t construct(const char *name, const pmix_proc_t *procs, size_t count)
{
	pmix_info_t ask = flag(PMIX_GROUP_ASSIGN_CONTEXT_ID), *results;
	size_t result_count;

	MUST(PMIx_Group_construct(name, procs, count, &ask, 1, &results, &result_count));
	for (size_t i = 0; i < result_count; i++)
		if (PMIX_CHECK_KEY(&results[i], PMIX_GROUP_CONTEXT_ID))
			return results[i].value.data.size;
	fail(name, "no context id");
}

static void check_connect(void)
{
	pmix_proc_t *half;
	const size_t count = own_half(&half);

	MUST(PMIx_Connect(half, count, NULL, 0));
	if (self.rank == size - 1) {
		hold_for_ms(100);
		fclose(fopen("last-has-come", "w"));
	}
	MUST(PMIx_Connect(&job, 1, NULL, 0));
	expect(access("last-has-come", F_OK) == 0, "a connect waits for all");
	MUST(PMIx_Disconnect(&job, 1, NULL, 0));
	MUST(PMIx_Disconnect(half, count, NULL, 0));
}

static void check_group(void)
{
	const char *name = self.rank % 2 ? "odd" : "even";
	pmix_proc_t *half;
	const size_t count = own_half(&half);
	size_t id;

	put_card(0);
	id = construct(name, half, count);
	for (size_t i = 0; i < count; i++)
		verify_card(half[i].rank, 0, CARD_FETCHED);
	MUST(PMIx_Group_destruct(name, NULL, 0));
	expect(construct(name, half, count) != id, "a new group has a new id");
	MUST(PMIx_Group_destruct(name, NULL, 0));
	put("id", (pmix_value_t){ PMIX_SIZE, .data.size = id });
	MUST(fence(&job, 1, true));
	for (uint32_t rank = 0; rank < size; rank++) {
		const pmix_proc_t peer = proc_of(rank);

		expect((get(&peer, "id")->data.size == id) == (rank % 2 == self.rank % 2),
		       "members alone share an id");
	}
}

/* One rank a node. Rank 2 takes part in neither. */
static void check_time_limits(void)
{
	const pmix_proc_t pair[] = { self, proc_of(2) };
	pmix_info_t limit = one_second(), *results;
	size_t count;

	if (self.rank == 0)
		expect_status(PMIx_Connect(pair, 2, &limit, 1), PMIX_ERR_TIMEOUT, "connect");
	if (self.rank == 1)
		expect_status(PMIx_Group_construct("late", pair, 2, &limit, 1, &results, &count),
			      PMIX_ERR_TIMEOUT, "construct");
	hold_for_ms(400); /* past libpmix's own limit */
}

/* The last rank stays away from the first fence. The second shows that its error does not linger.
 */
static void check_fence_fails(void)
{
	const pmix_info_t limit = one_second();
	pmix_proc_t *others = allocate(size, sizeof(*others));

	if (self.rank == size - 1) {
		await_file("failed");
		leave();
	}
	for (uint32_t rank = 0; rank < size - 1; rank++)
		others[rank] = proc_of(rank);
	expect_status(PMIx_Fence(&job, 1, &limit, 1), PMIX_ERR_TIMEOUT, "a fence of all");
	MUST(fence(others, size - 1, true));
	fclose(fopen("failed", "w"));
	leave();
}

static void check_refusals(void)
{
	const pmix_proc_t strangers[] = { job, all_of("no.such.job") };
	pmix_info_t unknown = flag("probe.unknown"), *results;
	char *argv[] = { "/bin/true", NULL };
	pmix_app_t app = { .cmd = argv[0], .argv = argv, .maxprocs = 1 };
	const pmix_proc_t pair[] = { proc_of(0), proc_of(1) };
	pmix_nspace_t child;
	size_t count;

	MUST(PMIx_Connect(&job, 1, &unknown, 1));
	expect_status(PMIx_Connect(strangers, 2, NULL, 0), PMIX_ERR_BAD_PARAM, "a stranger");
	PMIX_INFO_REQUIRED(&unknown);
	expect_status(PMIx_Connect(&job, 1, &unknown, 1), PMIX_ERR_NOT_SUPPORTED, "connect");
	expect_status(PMIx_Group_construct("no", pair, 2, &unknown, 1, &results, &count),
		      PMIX_ERR_NOT_SUPPORTED, "construct");
	expect_status(PMIx_Spawn(&unknown, 1, &app, 1, child), PMIX_ERR_NOT_SUPPORTED, "spawn");
}

/* Every rank of both steps reads what each of the other has put, and all agree on a group's id. */
static void meet(const char *other)
{
	const pmix_proc_t both[] = { job, all_of(other) };
	const uint32_t other_size = get(&both[1], PMIX_JOB_SIZE)->data.uint32;
	char text[PMIX_MAX_NSLEN + 64], *hosts;
	pmix_proc_t peer = both[1];
	size_t id;

	MUST(PMIx_Connect(both, 2, NULL, 0));
	MUST(PMIx_Resolve_nodes(other, &hosts));
	id = construct("both", both, 2);
	snprintf(text, sizeof(text), "%s %u %zu", self.nspace, self.rank, id);
	put("greeting", (pmix_value_t){ PMIX_STRING, .data.string = text });
	MUST(fence(both, 2, true));
	for (peer.rank = 0; peer.rank < other_size; peer.rank++) {
		snprintf(text, sizeof(text), "%s %u %zu", other, peer.rank, id);
		expect(strcmp(get(&peer, "greeting")->data.string, text) == 0, "the greeting");
	}
	MUST(PMIx_Group_destruct("both", NULL, 0));
	MUST(PMIx_Disconnect(both, 2, NULL, 0));
}

static const char *parent_nspace(void)
{
	const pmix_proc_t *parent = get(&self, PMIX_PARENT_ID)->data.proc;

	expect(get(&self, PMIX_SPAWNED)->data.flag && parent->rank == 0, "the parent");
	return parent->nspace;
}

/* Rank 0 spawns. All get the children's namespace. */
static const char *spawn_for_all(pmix_app_t *apps, size_t count)
{
	const pmix_proc_t first = proc_of(0);
	pmix_nspace_t child;

	if (self.rank == 0) {
		MUST(PMIx_Spawn(NULL, 0, apps, count, child));
		put("child", (pmix_value_t){ PMIX_STRING, .data.string = child });
	}
	MUST(fence(&job, 1, true));
	return get(&first, "child")->data.string;
}

static const char *spawn_check(const char *check, const char *argument, int count)
{
	char *argv[] = { "family-probe", (char *)check, (char *)argument, NULL };

	return spawn_for_all(&(pmix_app_t){ .cmd = argv[0], .argv = argv, .maxprocs = count }, 1);
}

static void check_spawn(void)
{
	char *first[] = { "family-probe", "child-apps", "0", ODD_TEXT, "", NULL };
	char *second[] = { "family-probe", "child-apps", "1", ODD_TEXT, "", NULL };
	char *env[] = { "PROBE_TEXT=" ODD_TEXT, "PMIX_RANK=77", NULL };
	pmix_app_t apps[] = { { first[0], first, env, "/usr", 1, NULL, 0 },
			      { second[0], second, env, "/etc", 2, NULL, 0 } };

	meet(spawn_for_all(apps, 2));
}

static void child_apps(void)
{
	const uint32_t app = self.rank > 0;
	const char *text = getenv("PROBE_TEXT");

	expect(arg_number(0, 9) == app && get(&self, PMIX_APPNUM)->data.uint32 == app, "the app");
	expect(strcmp(arg(1), ODD_TEXT) == 0 && arg(2) && !*arg(2) && !arg(3), "the arguments");
	expect(text && strcmp(text, ODD_TEXT) == 0, "the environment");
	expect(strcmp(getcwd(NULL, 0), app ? "/etc" : "/usr") == 0, "the directory");
	meet(parent_nspace());
}

/* generations COUNT: each spawns the next. */
static void check_generations(void)
{
	char left[16];

	snprintf(left, sizeof(left), "%u", arg_number(0, 1) - 1);
	meet(spawn_check("child-generations", left, 2));
}

static void child_generations(void)
{
	if (arg_number(0, 0))
		check_generations();
	meet(parent_nspace());
}

static pmix_status_t spawn_arguments(const pmix_info_t *info, size_t info_count)
{
	char *argv[8] = { 0 };
	pmix_app_t app = { .argv = argv,
			   .cwd = getenv("PROBE_DIR"),
			   .maxprocs = (int)arg_number(0, 1) };
	pmix_nspace_t child;

	for (int i = 0; i < 7 && arg(i + 1); i++)
		argv[i] = (char *)arg(i + 1);
	app.cmd = argv[0];
	return PMIx_Spawn(info, info_count, &app, 1, child);
}

/* spawns COUNT PROGRAM [ARG]...: prints the status. $PROBE_DIR is the directory. */
static void check_spawns(void)
{
	if (self.rank == 0)
		printf("spawn: %d\n", spawn_arguments(NULL, 0));
}

static pmix_info_t text_directive(const char *key, const char *text)
{
	pmix_info_t info = { 0 };

	PMIX_INFO_LOAD(&info, key, text, PMIX_STRING);
	PMIX_INFO_REQUIRED(&info);
	return info;
}

static pmix_info_t setting(char *name, char *value)
{
	return (pmix_info_t){ PMIX_SET_ENVAR,
			      PMIX_INFO_REQD,
			      { PMIX_ENVAR, .data.envar = { name, value, ':' } } };
}

/* The first program takes the job's directives, and the second has its own. */
static void check_directives(void)
{
	char *argv[] = { "printenv", "PWD", "PROBE_A", "PROBE_B", NULL };
	char *env[] = { "PWD=/", "PROBE_A=env", "PROBE_B=env", NULL };
	pmix_info_t common[] = { text_directive(PMIX_WDIR, "/etc"), setting("PROBE_A", "job") };
	pmix_info_t own[] = { text_directive(PMIX_WDIR, "bin"), setting("PROBE_A", "app a"),
			      setting("PROBE_B", "app b") };
	const pmix_info_t mistyped = flag(PMIX_WDIR);
	pmix_app_t apps[] = { { argv[0], argv, env, "/usr", 1, NULL, 0 },
			      { argv[0], argv, env, "/usr", 1, own, 3 } };
	pmix_nspace_t child;

	MUST(PMIx_Spawn(common, 2, apps, 2, child));
	expect_status(PMIx_Spawn(&mistyped, 1, apps, 1, child), PMIX_ERR_BAD_PARAM, "a wrong type");
}

/* spawns-on COUNT HOSTS [COUNT HOSTS]: prints the status, and the children say where they are. */
static void check_spawns_on(void)
{
	char *argv[] = { "sh", "-c", "echo \"rank $PMIX_RANK: ${SLURMD_NODENAME-here}\"", NULL };
	pmix_info_t hosts[2];
	pmix_app_t apps[2];
	pmix_nspace_t child;
	int count = 0;

	for (; count < 2 && arg(2 * count); count++) {
		hosts[count] = text_directive(PMIX_HOST, arg(2 * count + 1));
		apps[count] = (pmix_app_t){ .cmd = argv[0],
					    .argv = argv,
					    .maxprocs = (int)arg_number(2 * count, 1),
					    .info = &hosts[count],
					    .ninfo = 1 };
	}
	printf("spawn: %d\n", PMIx_Spawn(NULL, 0, apps, (size_t)count, child));
}

static void check_spawns_in_time(void)
{
	const pmix_info_t limit = one_second();

	expect_status(spawn_arguments(&limit, 1), PMIX_ERR_TIMEOUT, "spawn");
}

static void check_stays(void)
{
	await_file("go");
}

static void check_spawns_when_told(void)
{
	puts("running");
	await_file("go");
	check_spawns_in_time();
	puts("refused");
	await_file("end");
}

static void check_spawns_and_stays(void)
{
	check_spawns();
	if (self.rank == 0)
		puts("running");
	check_stays();
}

static void check_too_large(void)
{
	char *text = memset(allocate(200000, 1), 'x', 199999), *argv[16] = { "true", text };
	pmix_app_t app = { .cmd = argv[0], .argv = argv, .maxprocs = 1 };
	pmix_nspace_t child;

	text[199999] = '\0';
	expect_status(PMIx_Spawn(NULL, 0, &app, 1, child), PMIX_ERR_BAD_PARAM, "one argument");
	for (int i = 1; i < 15; i++)
		argv[i] = text + 100000;
	expect_status(PMIx_Spawn(NULL, 0, &app, 1, child), PMIX_ERR_BAD_PARAM, "all arguments");
}

static void child_aborts(void)
{
	PMIx_Abort(42, "the child gives up", NULL, 0);
}

static void child_crashes(void)
{
	_exit(0);
}

static void child_disowns_and_crashes(void)
{
	meet(spawn_check("child-generations", "0", 1));
	_exit(3);
}

/* The children never connect: first they are too slow, and then they end. */
/* PROGRAM ARG ARG: the parents wait for a child that ends, and then abort as MPI would. */
static void check_meets_leaver(void)
{
	char *argv[] = { (char *)arg(0), (char *)arg(1), (char *)arg(2), NULL };
	pmix_app_t app = { .cmd = argv[0], .argv = argv, .maxprocs = 1 };
	const pmix_proc_t both[] = { job, all_of(spawn_for_all(&app, 1)) };

	PMIx_Connect(both, 2, NULL, 0);
	PMIx_Abort(9, "the child has gone", NULL, 0);
}

static void check_stood_up(void)
{
	const pmix_proc_t both[] = { job, all_of(spawn_check("stays", NULL, 2)) };
	const pmix_info_t limit = one_second();
	pmix_proc_t peer = both[1];
	pmix_value_t *value;

	expect_status(PMIx_Connect(both, 2, &limit, 1), PMIX_ERR_TIMEOUT, "a slow child");
	MUST(fence(&job, 1, false));
	fclose(fopen("go", "w"));
	expect_status(PMIx_Connect(both, 2, NULL, 0), PMIX_ERR_UNREACH, "a child that ends");
	peer.rank = 1;
	expect_status(PMIx_Get(&peer, "nothing", NULL, 0, &value), PMIX_ERR_NOT_FOUND, "its data");
}

static void child_leaves(void)
{
	meet(parent_nspace());
	_exit(3);
}

static void check_outlives(void)
{
	const pmix_proc_t both[] = { job, all_of(spawn_check("child-leaves", NULL, 1)) };

	meet(both[1].nspace);
	expect_status(fence(both, 2, false), PMIX_ERR_UNREACH, "a fence with the child");
	hold_for_ms(300); /* the end of the child's launcher must not end this step */
}

static void child_loses_one(void)
{
	await_file(self.rank == 1 ? "spawned" : "go");
	_exit(self.rank == 1 ? 3 : 0);
}

static void check_gets_from_lost(void)
{
	pmix_proc_t lost = all_of(spawn_check("child-loses-one", NULL, 2));
	pmix_value_t *value;

	lost.rank = 1;
	fclose(fopen("spawned", "w"));
	expect(PMIx_Get(&lost, "nothing", NULL, 0, &value) != PMIX_SUCCESS, "the get");
	fclose(fopen("go", "w"));
}

const struct check checks[] = {
	{ "connect", check_connect },
	{ "group", check_group },
	{ "time-limits", check_time_limits },
	{ "fence-fails", check_fence_fails },
	{ "refusals", check_refusals },
	{ "spawn", check_spawn },
	{ "generations", check_generations },
	{ "spawns", check_spawns },
	{ "directives", check_directives },
	{ "spawns-on", check_spawns_on },
	{ "spawns-in-time", check_spawns_in_time },
	{ "spawns-and-stays", check_spawns_and_stays },
	{ "stays", check_stays },
	{ "too-large", check_too_large },
	{ "meets-leaver", check_meets_leaver },
	{ "stood-up", check_stood_up },
	{ "outlives", check_outlives },
	{ "spawns-when-told", check_spawns_when_told },
	{ "gets-from-lost", check_gets_from_lost },
	{ "child-loses-one", child_loses_one },
	{ "child-apps", child_apps },
	{ "child-generations", child_generations },
	{ "child-aborts", child_aborts },
	{ "child-crashes", child_crashes },
	{ "child-disowns-and-crashes", child_disowns_and_crashes },
	{ "child-leaves", child_leaves },
	{ 0 },
};
