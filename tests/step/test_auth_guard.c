/* slurmstepd unloads the plugin while a call of the monitor's cannot return. */
#include "../../plugins/slurm/compat/auth_guard.h"
#include "../unit/unit.h"

static void closing_outlasts_a_stuck_call_and_lets_no_other_in(void **state)
{
	assert_true(auth_guard_enter());
	assert_false(auth_guard_close(10));
	assert_false(auth_guard_enter());
	auth_guard_leave();
	assert_true(auth_guard_close(10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(closing_outlasts_a_stuck_call_and_lets_no_other_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
