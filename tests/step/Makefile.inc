# Unit tests of what lies above libdconn: the head, the monitor, and what a step's processes share.
EXTRA_DIST += tests/step/records-v1.jsonl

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

UNIT_TESTS += tests/step/test_errmgr
tests_step_test_errmgr_SOURCES = tests/step/test_errmgr.c tests/step/blocks.h
tests_step_test_errmgr_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_errmgr_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_errmgr_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_errmgr_orders
tests_step_test_errmgr_orders_SOURCES = tests/step/test_errmgr_orders.c tests/step/blocks.h
tests_step_test_errmgr_orders_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_errmgr_orders_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_errmgr_orders_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_ring
tests_step_test_ring_SOURCES = tests/step/test_ring.c tests/step/blocks.h
tests_step_test_ring_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_ring_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_ring_LDADD = $(STEP_TEST_LIBS)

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

UNIT_TESTS += tests/step/test_offload
tests_step_test_offload_SOURCES = tests/step/test_offload.c
tests_step_test_offload_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_offload_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_offload_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_record
tests_step_test_record_SOURCES = tests/step/test_record.c tests/step/blocks.h
tests_step_test_record_CPPFLAGS = $(UNIT_CPPFLAGS) \
	-DSAMPLE_FILE='"$(abs_srcdir)/tests/step/records-v1.jsonl"'
tests_step_test_record_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_record_LDADD = $(STEP_TEST_LIBS) $(JANSSON_LIBS)

UNIT_TESTS += tests/step/test_slow_start
tests_step_test_slow_start_SOURCES = tests/step/test_slow_start.c tests/step/blocks.h
tests_step_test_slow_start_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_slow_start_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_slow_start_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_rpc
tests_step_test_rpc_SOURCES = tests/step/test_rpc.c
tests_step_test_rpc_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_rpc_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_rpc_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_session
tests_step_test_session_SOURCES = tests/step/test_session.c
tests_step_test_session_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_session_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_session_LDADD = $(STEP_TEST_LIBS)

UNIT_TESTS += tests/step/test_status
tests_step_test_status_SOURCES = tests/step/test_status.c tests/step/blocks.h
tests_step_test_status_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_step_test_status_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_status_LDADD = $(STEP_TEST_LIBS)

if WITH_SLURM
UNIT_TESTS += tests/step/test_slurm_task
tests_step_test_slurm_task_SOURCES = tests/step/test_slurm_task.c
tests_step_test_slurm_task_CPPFLAGS = $(UNIT_CPPFLAGS) $(SLURM_CPPFLAGS)
tests_step_test_slurm_task_CFLAGS = $(UNIT_CFLAGS)
tests_step_test_slurm_task_LDADD = $(CMOCKA_LIBS)
endif
endif
