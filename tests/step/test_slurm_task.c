/* The monitor reads a task's record while slurmstepd writes it, so it may see each state between.
 */
#include "../../plugins/slurm/compat/task_status.h"
#include "../unit/unit.h"

static void a_running_task_has_no_status(void **state)
{
	const stepd_step_task_info_t task = { .exited = false, .estatus = -1 };
	int status;

	assert_false(slurm_task_status(&task, &status));
}

static void a_half_written_exit_has_no_status(void **state)
{
	const stepd_step_task_info_t task = { .exited = true, .estatus = -1 };
	int status;

	assert_false(slurm_task_status(&task, &status));
}

static void a_recorded_exit_has_its_status(void **state)
{
	static const int statuses[] = { 0, 3 << 8, SIGKILL };

	for (size_t i = 0; i < sizeof(statuses) / sizeof(*statuses); i++) {
		const stepd_step_task_info_t task = { .exited = true, .estatus = statuses[i] };
		int status = -1;

		assert_true(slurm_task_status(&task, &status));
		assert_int_equal(status, statuses[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_running_task_has_no_status),
		cmocka_unit_test(a_half_written_exit_has_no_status),
		cmocka_unit_test(a_recorded_exit_has_its_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
