# Real jobs under "dconn run", from the build tree, as any user. To add a file, list it below.
EXTRA_DIST += tests/jobs/run tests/jobs/jobs.bash $(TCP_JOB_TESTS) tests/jobs/ucx.bats

TCP_JOB_TESTS = \
	tests/jobs/cleanup.bats \
	tests/jobs/collectives.bats \
	tests/jobs/data.bats \
	tests/jobs/endings.bats \
	tests/jobs/family.bats \
	tests/jobs/fences.bats \
	tests/jobs/flood.bats \
	tests/jobs/gate.bats \
	tests/jobs/growth.bats \
	tests/jobs/launch.bats \
	tests/jobs/mpiexec.bats \
	tests/jobs/no-kill.bats \
	tests/jobs/output.bats \
	tests/jobs/pmi.bats \
	tests/jobs/releases.bats \
	tests/jobs/reports.bats \
	tests/jobs/services.bats \
	tests/jobs/shell.bats \
	tests/jobs/status.bats \
	tests/jobs/stores.bats \
	tests/jobs/summary.bats \
	tests/jobs/topology.bats

if WITH_BATS
JOB_TESTS = $(TCP_JOB_TESTS)
if WITH_UCX
JOB_TESTS += tests/jobs/ucx.bats
endif
endif
TESTS += $(JOB_TESTS)

TEST_EXTENSIONS = .bats
BATS_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_COMPILER = env BATS='$(BATS)' BUILD_DIR='$(abs_builddir)' CC='$(CC)' VERSION='$(VERSION)' \
	LIBPMIX_RELEASE='$(PMIX_RELEASE)' PKGLIBDIR='$(pkglibdir)' PKGLIBEXECDIR='$(pkglibexecdir)' \
	$(LOG_COMPILER) $(srcdir)/tests/jobs/run

# tests/jobs/bin has the product's programs, linked to run where they are. Each source that has an
# installed path in it is compiled again with these paths, and takes the place of the library's copy.
TREE_CPPFLAGS = \
	-UDCONN_AGENT_PATH -DDCONN_AGENT_PATH='"$(abs_builddir)/tests/jobs/bin/dconn-agent"' \
	-UDCONN_BENCH_PATH -DDCONN_BENCH_PATH='"$(abs_builddir)/tests/jobs/bin/dconn-bench"' \
	-UDCONN_SPAWNED_PATH -DDCONN_SPAWNED_PATH='"$(abs_builddir)/src/dconn-spawned"' \
	-UDCONN_STACKS_PATH -DDCONN_STACKS_PATH='"$(abs_builddir)/src/dconn-stacks"' \
	-UDCONN_BACKEND_DIR -DDCONN_BACKEND_DIR='"$(abs_builddir)/tests/jobs/backends"'
TREE_LAUNCH_SOURCES = src/head/core/launch.c src/monitor/task.c

check_LTLIBRARIES += tests/jobs/libsettings.la
tests_jobs_libsettings_la_SOURCES = src/config/setting_table.c src/agent/status/stacks.c
tests_jobs_libsettings_la_CPPFLAGS = $(AM_CPPFLAGS) $(TREE_CPPFLAGS)
TREE_LINK = -no-install -Wl,--undefined=setting_table

check_PROGRAMS += tests/jobs/bin/dconn
tests_jobs_bin_dconn_SOURCES = $(src_dconn_SOURCES) $(TREE_LAUNCH_SOURCES)
tests_jobs_bin_dconn_CPPFLAGS = $(src_dconn_CPPFLAGS) $(TREE_CPPFLAGS)
tests_jobs_bin_dconn_LDADD = tests/jobs/libsettings.la $(src_dconn_LDADD)
tests_jobs_bin_dconn_LDFLAGS = $(TREE_LINK)

check_PROGRAMS += tests/jobs/bin/dconn-agent
tests_jobs_bin_dconn_agent_SOURCES = $(src_dconn_agent_SOURCES) tests/jobs/flush-counts.c
tests_jobs_bin_dconn_agent_LDADD = tests/jobs/libsettings.la $(src_dconn_agent_LDADD)
tests_jobs_bin_dconn_agent_LDFLAGS = $(src_dconn_agent_LDFLAGS) $(TREE_LINK) -Wl,--wrap=_exit
EXTRA_tests_jobs_bin_dconn_agent_DEPENDENCIES = tests/jobs/backends/stamp

check_PROGRAMS += tests/jobs/bin/dconn-bench
tests_jobs_bin_dconn_bench_SOURCES = $(src_dconn_bench_SOURCES)
tests_jobs_bin_dconn_bench_LDADD = tests/jobs/libsettings.la $(src_dconn_bench_LDADD)
tests_jobs_bin_dconn_bench_LDFLAGS = $(TREE_LINK)

# Links to all the backends, in one folder as when they are installed.
tests/jobs/backends/stamp: $(pkglib_LTLIBRARIES)
	$(AM_V_GEN)$(MKDIR_P) tests/jobs/backends && for name in $$(echo $(BACKENDS) | tr , ' '); do \
		ln -sf ../../../plugins/$$name/$(LT_OBJDIR)/$$name.so tests/jobs/backends || exit; \
	done; touch $@
CLEANFILES += tests/jobs/backends/*.so tests/jobs/backends/stamp

# The probes that need only libpmix. They stand for a user's programs, so they take none of the
# build's flags, such as a sanitizer's.
JOB_PROBES = \
	tests/jobs/bin/cleanup-probe \
	tests/jobs/bin/collective-probe \
	tests/jobs/bin/data-probe \
	tests/jobs/bin/ending-probe \
	tests/jobs/bin/family-probe \
	tests/jobs/bin/flood-probe \
	tests/jobs/bin/layout-probe \
	tests/jobs/bin/pmix-probe \
	tests/jobs/bin/script-probe \
	tests/jobs/bin/services-probe \
	tests/jobs/bin/survivor-probe \
	tests/jobs/bin/tool-probe \
	tests/jobs/bin/topology-probe
check_PROGRAMS += $(JOB_PROBES)
$(JOB_PROBES): override AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter
$(JOB_PROBES): override CFLAGS = -O1 -g

PROBE_MAIN = tests/e2e/probes/probe.c tests/e2e/probes/probe.h
tests_jobs_bin_cleanup_probe_SOURCES = tests/e2e/probes/cleanup-probe.c $(PROBE_MAIN)
tests_jobs_bin_cleanup_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_collective_probe_SOURCES = tests/e2e/probes/collective-probe.c $(PROBE_MAIN)
tests_jobs_bin_collective_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_data_probe_SOURCES = tests/e2e/probes/data-probe.c $(PROBE_MAIN)
tests_jobs_bin_data_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_ending_probe_SOURCES = tests/e2e/probes/ending-probe.c $(PROBE_MAIN)
tests_jobs_bin_ending_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_family_probe_SOURCES = tests/e2e/probes/family-probe.c $(PROBE_MAIN)
tests_jobs_bin_family_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_flood_probe_SOURCES = tests/e2e/probes/flood-probe.c $(PROBE_MAIN)
tests_jobs_bin_flood_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_layout_probe_SOURCES = tests/e2e/probes/layout-probe.c $(PROBE_MAIN)
tests_jobs_bin_layout_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_pmix_probe_SOURCES = tests/e2e/probes/pmix-probe.c $(PROBE_MAIN)
tests_jobs_bin_pmix_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_script_probe_SOURCES = tests/e2e/probes/script-probe.c
tests_jobs_bin_script_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_services_probe_SOURCES = tests/e2e/probes/services-probe.c $(PROBE_MAIN)
tests_jobs_bin_services_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_survivor_probe_SOURCES = tests/e2e/probes/survivor-probe.c $(PROBE_MAIN)
tests_jobs_bin_survivor_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_tool_probe_SOURCES = tests/e2e/probes/tool-probe.c
tests_jobs_bin_tool_probe_LDADD = $(PMIX_LIBS)
tests_jobs_bin_topology_probe_SOURCES = tests/e2e/probes/topology-probe.c $(PROBE_MAIN)
tests_jobs_bin_topology_probe_LDADD = $(PMIX_LIBS) $(HWLOC_LIBS)
