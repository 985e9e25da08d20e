# Unit tests of what lies above libdconn: the head, the monitor, and what a step's processes share.
if WITH_TESTS
STEP_TEST_LIBS = src/liblaunch.la $(CMOCKA_LIBS)

UNIT_TESTS += tests/step/test_auth_guard
tests_step_test_auth_guard_SOURCES = tests/step/test_auth_guard.c plugins/slurm/compat/auth_guard.c
tests_step_test_auth_guard_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_auth_guard_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_auth_guard_LDADD = $(CMOCKA_LIBS)

UNIT_TESTS += tests/step/test_crowd
tests_step_test_crowd_SOURCES = tests/step/test_crowd.c tests/step/crowd.c tests/step/crowd.h
tests_step_test_crowd_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_crowd_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_crowd_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_timeline
tests_step_test_timeline_SOURCES = tests/step/test_timeline.c
tests_step_test_timeline_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_timeline_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_timeline_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_dirs
tests_step_test_dirs_SOURCES = tests/step/test_dirs.c
tests_step_test_dirs_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_dirs_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_dirs_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_docket
tests_step_test_docket_SOURCES = tests/step/test_docket.c tests/step/blocks.h
tests_step_test_docket_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_docket_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_docket_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_head
tests_step_test_head_SOURCES = tests/step/test_head.c tests/step/blocks.h
tests_step_test_head_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_head_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_head_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_job
tests_step_test_job_SOURCES = tests/step/test_job.c tests/step/blocks.h plugins/slurm/multi_prog.c \
	plugins/slurm/slots.c
tests_step_test_job_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_job_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_job_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_judge
tests_step_test_judge_SOURCES = tests/step/test_judge.c tests/step/blocks.h
tests_step_test_judge_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_judge_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_judge_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_log
tests_step_test_log_SOURCES = tests/step/test_log.c
tests_step_test_log_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_log_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_log_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_monitor
tests_step_test_monitor_SOURCES = tests/step/test_monitor.c
tests_step_test_monitor_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_monitor_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_monitor_LDADD = $(STEP_TEST_LIBS)

if WITH_SLURM
UNIT_TESTS += tests/step/test_slurm_task
tests_step_test_slurm_task_SOURCES = tests/step/test_slurm_task.c
tests_step_test_slurm_task_CPPFLAGS = $(UNIT_CPPFLAGS) $(SLURM_CPPFLAGS)
tests_step_test_slurm_task_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_slurm_task_LDADD = $(CMOCKA_LIBS)
endif
endif
