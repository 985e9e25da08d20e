/* Root removes the step's directories, so nothing that the user puts there may lead it outside. */
#include <fcntl.h>
#include <sys/stat.h>

#include "../unit/unit.h"
#include "job/dirs.h"

static char top[] = "/tmp/dconn-dirs.XXXXXX";

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

static void touch(const char *path)
{
	assert_ok(close(creat(path, 0)));
}

static int set_up(void **state)
{
	if (!mkdtemp(top) || chdir(top) != 0 || mkdir("outside", S_IRWXU) != 0)
		return -1;
	touch("outside/precious");
	return 0;
}

static int tear_down(void **state)
{
	dir_remove(top, geteuid());
	return exists(top) ? -1 : 0;
}

static void tree_goes_but_not_what_its_links_point_to(void **state)
{
	assert_true(dir_create("step", geteuid(), getegid(), NULL));
	assert_ok(mkdir("step/inner", S_IRWXU));
	touch("step/inner/file");
	assert_ok(symlink("../../outside", "step/inner/link"));
	assert_ok(chmod("step/inner", S_IRUSR | S_IXUSR));
	dir_remove("step", geteuid());
	assert_false(exists("step"));
	assert_true(exists("outside/precious"));
}

static void link_in_place_of_the_directory_is_not_followed(void **state)
{
	struct dconn_error error;

	assert_ok(symlink("outside", "planted"));
	dir_remove("planted", geteuid());
	assert_false(dir_create("planted", geteuid(), getegid(), &error));
	assert_contains(error.text, "planted");
	assert_true(exists("outside/precious"));
}

static void directory_of_another_user_stays(void **state)
{
	dir_remove("outside", geteuid() + 1);
	assert_true(exists("outside/precious"));
}

static void stale_directory_is_replaced_by_a_private_one(void **state)
{
	struct stat status;

	assert_ok(mkdir("stale", ACCESSPERMS));
	touch("stale/old");
	assert_true(dir_create("stale", geteuid(), getegid(), NULL));
	assert_false(exists("stale/old"));
	assert_ok(stat("stale", &status));
	assert_int_equal(status.st_mode & ACCESSPERMS, S_IRWXU);
}

static void shared_directory_goes_with_its_last_node(void **state)
{
	assert_true(dir_share("shared", 0, NULL));
	assert_true(dir_share("shared", 1, NULL));
	touch("shared/file");
	dir_release("shared", geteuid(), 0);
	assert_true(exists("shared/file"));
	dir_release("shared", geteuid(), 1);
	assert_false(exists("shared"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tree_goes_but_not_what_its_links_point_to),
		cmocka_unit_test(link_in_place_of_the_directory_is_not_followed),
		cmocka_unit_test(directory_of_another_user_stays),
		cmocka_unit_test(shared_directory_goes_with_its_last_node),
		cmocka_unit_test(stale_directory_is_replaced_by_a_private_one),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
