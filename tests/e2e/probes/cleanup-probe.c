/*
 * Registers paths for clean-up. The arguments of each check are a target (self, step, or a rank),
 * and then directives: file=LIST, dir=LIST, ignore=LIST, recursive, leave-top, empty or resume.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

#define MAX_DIRECTIVES 8

static pmix_info_t directive_of(const char *word)
{
	static const char *const keys[][2] = {
		{ "file=", PMIX_REGISTER_CLEANUP },         { "dir=", PMIX_REGISTER_CLEANUP_DIR },
		{ "ignore=", PMIX_CLEANUP_IGNORE },         { "recursive", PMIX_CLEANUP_RECURSIVE },
		{ "leave-top", PMIX_CLEANUP_LEAVE_TOPDIR }, { "empty", PMIX_CLEANUP_EMPTY },
		{ "resume", PMIX_JOB_CTRL_RESUME },
	};
	char *value = strchr(word, '=');

	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		pmix_info_t info = flag(keys[i][1]);

		if (value)
			info.value = (pmix_value_t){ PMIX_STRING, .data.string = value + 1 };
		if (strncmp(word, keys[i][0], strlen(keys[i][0])) == 0)
			return info;
	}
	fail(word, "no such directive");
}

static pmix_status_t try_to_register(void)
{
	pmix_info_t directives[MAX_DIRECTIVES], *results = NULL;
	size_t count = 0, result_count = 0;
	pmix_proc_t target = strcmp(arg(0), "step") == 0 ? job : self;

	if (arg(0)[0] <= '9')
		target = proc_of(arg_number(0, 0));
	for (; count < MAX_DIRECTIVES && arg((int)count + 1); count++)
		directives[count] = directive_of(arg((int)count + 1));
	return PMIx_Job_control(&target, 1, directives, count, &results, &result_count);
}

static void register_only(void)
{
	MUST(try_to_register());
}

/* Stays until the file "go" exists. */
static void hold(void)
{
	MUST(try_to_register());
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		puts("running");
	await_file("go");
}

static void conflict(void)
{
	expect_status(try_to_register(), PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES, "a conflict");
}

/* For a target that is rank 0. */
static void remote(void)
{
	expect_status(try_to_register(), self.rank ? PMIX_ERR_NOT_SUPPORTED : PMIX_SUCCESS,
		      "a registration for rank 0");
}

const struct check checks[] = {
	{ "register", register_only },
	{ "hold", hold },
	{ "conflict", conflict },
	{ "remote", remote },
	{ 0 },
};
