# The yardsticks of the benchmarks. "make check" builds them, and does not run them.
BARE_COMMON = tests/bench/bare.c tests/bench/bare.h

check_PROGRAMS += tests/bench/bare-tcp
tests_bench_bare_tcp_SOURCES = tests/bench/bare-tcp.c $(BARE_COMMON)

if WITH_UCX
check_PROGRAMS += tests/bench/bare-ucx
tests_bench_bare_ucx_SOURCES = tests/bench/bare-ucx.c $(BARE_COMMON)
tests_bench_bare_ucx_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
tests_bench_bare_ucx_LDADD = $(UCX_LIBS)
endif

if WITH_OFI
check_PROGRAMS += tests/bench/bare-ofi
tests_bench_bare_ofi_SOURCES = tests/bench/bare-ofi.c $(BARE_COMMON)
tests_bench_bare_ofi_CPPFLAGS = $(AM_CPPFLAGS) $(OFI_CFLAGS)
tests_bench_bare_ofi_LDADD = $(OFI_LIBS)
endif

# contrib/benchmark links this into its MPICH probe. Here it is only compiled.
check_LTLIBRARIES += tests/bench/libyield-ucx.la
tests_bench_libyield_ucx_la_SOURCES = tests/bench/yield-ucx.c

BENCH_RANKS = tests/bench/ranks.c tests/bench/ranks.h
BENCH_TRIAL = tests/bench/trial.c tests/bench/trial.h

# Its own copy of task.c starts the build tree's agent, and takes the place of the library's.
check_PROGRAMS += tests/bench/one-node
tests_bench_one_node_SOURCES = tests/bench/one-node.c src/monitor/task.c $(BENCH_RANKS) $(BENCH_TRIAL)
tests_bench_one_node_CPPFLAGS = $(AM_CPPFLAGS) $(TREE_CPPFLAGS)
tests_bench_one_node_LDADD = src/liblaunch.la
EXTRA_tests_bench_one_node_DEPENDENCIES = tests/jobs/bin/dconn-agent$(EXEEXT)

BARE_PMIX = tests/bench/bare-pmix.c tests/bench/bare-pmix.h tests/bench/bare-task.h $(BENCH_RANKS)

check_PROGRAMS += tests/bench/bare-task
tests_bench_bare_task_SOURCES = tests/bench/bare-task.c tests/bench/bare-task.h

check_PROGRAMS += tests/bench/bare-server
tests_bench_bare_server_SOURCES = tests/bench/bare-server.c $(BARE_PMIX) \
	tests/bench/bare-pmi2.c tests/bench/bare-pmi2.h
tests_bench_bare_server_LDADD = src/libcore.la $(PMIX_LIBS)

check_PROGRAMS += tests/bench/bare-node
tests_bench_bare_node_SOURCES = tests/bench/bare-node.c $(BARE_PMIX) $(BENCH_TRIAL)
tests_bench_bare_node_LDADD = src/libutil.la $(PMIX_LIBS)
