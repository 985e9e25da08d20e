/* Options, and the backends that dconn_open() will not load. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include <dconn/backend.h>

#include "unit.h"

#define FAKES BUILD_DIR "/tests/unit/" LT_OBJDIR
#define TCP BUILD_DIR "/plugins/tcp/" LT_OBJDIR "tcp.so"

struct fixture {
	char directory[64]; /* of backends; empty at first */
	char path[PATH_MAX];
	struct dconn_options *options;
	struct dconn_error error;
};

static const uint8_t secret[DCONN_SECRET_SIZE];

static void make_options(struct fixture *fixture, dconn_node self, uint32_t nodes)
{
	dconn_options_destroy(fixture->options);
	fixture->options = dconn_options_create(self, nodes, secret, NULL);
	assert_ok(dconn_options_set_backend_dir(fixture->options, fixture->directory));
	assert_ok(dconn_options_set_address(fixture->options, "127.0.0.1"));
}

static const char *path_of(struct fixture *fixture, const char *name)
{
	snprintf(fixture->path, sizeof(fixture->path), "%s/%s.so", fixture->directory, name);
	return fixture->path;
}

static int set_up(void **state)
{
	static struct fixture fixture;

	fixture = (struct fixture){ .directory = "/tmp/dconn-test-XXXXXX" };
	assert_non_null(mkdtemp(fixture.directory));
	make_options(&fixture, 0, 1);
	*state = &fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	glob_t files;

	dconn_options_destroy(fixture->options);
	if (glob(path_of(fixture, "*"), 0, NULL, &files) == 0) {
		for (size_t i = 0; i < files.gl_pathc; i++)
			unlink(files.gl_pathv[i]);
		globfree(&files);
	}
	return rmdir(fixture->directory);
}

#define open_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void install(struct fixture *fixture, const char *name, const char *file)
{
	assert_ok(symlink(file, path_of(fixture, name)));
}

/* Returns the sentence for the user. */
static const char *expect_open(struct fixture *fixture, const char *backends, dconn_status status)
{
	struct dconn *dc;

	fixture->error.text[0] = '\0';
	assert_ok(dconn_options_set_backends(fixture->options, backends));
	assert_int_equal(dconn_open(fixture->options, &dc, &fixture->error), status);
	assert_int_equal(dc != NULL, status == DCONN_OK);
	dconn_close(dc);
	assert_int_equal(dconn_open(fixture->options, &dc, NULL), status);
	dconn_close(dc);
	return fixture->error.text;
}

static void an_unknown_name_lists_the_valid_ones(void **state)
{
	static const char *const lists[] = { "pigeon", "tcp,pigeon", "../pigeon" };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const char *text = expect_open(*state, lists[i], DCONN_EINVAL);

		assert_contains(text, "pigeon");
		assert_contains(text, "auto");
		assert_contains(text, DCONN_BACKENDS);
	}
	const char *text = expect_open(*state, " , ", DCONN_EINVAL);

	assert_contains(text, DCONN_BACKENDS);
}

static void expect_refusal(struct fixture *fixture, const char *name, const char *reason)
{
	const char *text = expect_open(fixture, name, DCONN_EBACKEND);
	const char *path = path_of(fixture, name);

	assert_contains(text, path);
	assert_contains(text, reason);
}

static void a_missing_file_gives_its_path_and_the_reason(void **state)
{
	expect_refusal(*state, "tcp", "No such file");
}

static void a_broken_file_gives_its_path_and_the_reason(void **state)
{
	static const char junk[4096] = "not a shared object";
	const int fd = open(path_of(*state, "tcp"), O_WRONLY | O_CREAT, 0600);

	assert_int_equal(write(fd, junk, sizeof(junk)), sizeof(junk));
	close(fd);
	expect_refusal(*state, "tcp", "ELF");
}

static void a_library_with_no_table_is_refused(void **state)
{
	install(*state, "tcp", BUILD_DIR "/src/" LT_OBJDIR "libdconn.so");
	expect_refusal(*state, "tcp", "dconn_backend");
}

static void a_table_of_an_older_version_is_used(void **state)
{
	install(*state, "fake", FAKES "past.so");
	const char *text = expect_open(*state, "fake", DCONN_EBACKEND);

	assert_string_equal(text, "fake: no fake device");
}

static void a_table_of_a_newer_version_is_refused(void **state)
{
	char version[32];

	snprintf(version, sizeof(version), "version %d", DCONN_BACKEND_VERSION + 1);
	install(*state, "fake", FAKES "future.so");
	expect_refusal(*state, "fake", version);
}

static void a_table_of_another_name_is_refused(void **state)
{
	install(*state, "other", TCP);
	expect_refusal(*state, "other", "another name");
}

static void the_first_backend_that_starts_is_used(void **state)
{
	install(*state, "fake", FAKES "fake.so");
	const char *text = expect_open(*state, "fake,tcp", DCONN_EBACKEND);

	assert_contains(text, "fake: no fake device");
	assert_contains(text, "tcp.so");
	install(*state, "tcp", TCP);
	expect_open(*state, "fake,tcp", DCONN_OK);
	expect_open(*state, " TCP , tcp", DCONN_OK);
	expect_open(*state, "auto", DCONN_OK);
}

static void expect_bad_shape(struct fixture *fixture, dconn_node self, uint32_t nodes,
			     const char *reason)
{
	make_options(fixture, self, nodes);
	const char *text = expect_open(fixture, "auto", DCONN_EINVAL);

	assert_contains(text, reason);
}

static void ignore_sideband(void *context, dconn_node to, const void *data, size_t size)
{
}

static void the_nodes_are_checked(void **state)
{
	struct fixture *fixture = *state;

	install(fixture, "tcp", TCP);
	expect_bad_shape(fixture, 0, 0, "1048576");
	expect_bad_shape(fixture, 0, DCONN_MAX_NODES + 1, "1048576");
	expect_bad_shape(fixture, 4, 4, "node 4");
	expect_bad_shape(fixture, DCONN_MAX_NODES - 1, DCONN_MAX_NODES, "sideband");
	dconn_options_on_sideband(fixture->options, ignore_sideband);
	expect_open(fixture, "tcp", DCONN_OK);
}

static void the_setters_refuse_bad_values(void **state)
{
	static const char *const addresses[] = { NULL, "", "localhost", "127.0.0", "127.0.0.1:80" };
	struct dconn_options *options = ((struct fixture *)*state)->options;

	for (size_t i = 0; i < COUNT_OF(addresses); i++)
		assert_int_equal(dconn_options_set_address(options, addresses[i]), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_preferred_address(options, "127.0.1.1"), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_qos(options, 256, 0), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_qos(options, DCONN_AUTO, 16), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_ports(options, 2000, 1999), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_ports(options, 0, 2000), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_connect_timeout(options, 0), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_backends(options, NULL), DCONN_EINVAL);
	assert_int_equal(dconn_options_set_backend_dir(options, NULL), DCONN_EINVAL);
	install(*state, "tcp", TCP);
	expect_open(*state, "tcp", DCONN_OK);
}

static void each_status_has_words_of_its_own(void **state)
{
	for (dconn_status a = DCONN_OK; a <= DCONN_ENOTMEMBER + 1; a++)
		for (dconn_status b = DCONN_OK; b < a; b++)
			assert_string_not_equal(dconn_status_text(a), dconn_status_text(b));
}

static void the_destructors_accept_null(void **state)
{
	dconn_options_destroy(NULL);
	dconn_close(NULL);
	dconn_group_destroy(NULL);
	dconn_gathered_free(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		open_test(an_unknown_name_lists_the_valid_ones),
		open_test(a_missing_file_gives_its_path_and_the_reason),
		open_test(a_broken_file_gives_its_path_and_the_reason),
		open_test(a_library_with_no_table_is_refused),
		open_test(a_table_of_an_older_version_is_used),
		open_test(a_table_of_a_newer_version_is_refused),
		open_test(a_table_of_another_name_is_refused),
		open_test(the_first_backend_that_starts_is_used),
		open_test(the_nodes_are_checked),
		open_test(the_setters_refuse_bad_values),
		cmocka_unit_test(each_status_has_words_of_its_own),
		cmocka_unit_test(the_destructors_accept_null),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
