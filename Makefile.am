# One build, with a fragment for each folder.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src \
	-DDCONN_BACKENDS='"$(BACKENDS)"' -DDCONN_BACKEND_DIR='"$(pkglibdir)"' \
	-DDCONN_AGENT_PATH='"$(pkglibexecdir)/dconn-agent"' \
	-DDCONN_SPAWNED_PATH='"$(pkglibexecdir)/dconn-spawned"' \
	-DDCONN_STACKS_PATH='"$(pkglibexecdir)/dconn-stacks"' $(DW_CFLAGS) \
	-DDCONN_BENCH_PATH='"$(pkglibexecdir)/dconn-bench"' $(JANSSON_CFLAGS) \
	$(EVENT_CFLAGS) $(SODIUM_CFLAGS) $(ISAL_CFLAGS) $(PMIX_CFLAGS) $(HWLOC_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wconversion -Wshadow -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter $(WERROR)
BACKEND_LDFLAGS = -module -avoid-version -export-symbols-regex '^dconn_backend$$'

# A test that hangs fails by name. "make check LOG_COMPILER=" lifts the limit.
LOG_COMPILER = timeout --foreground --verbose --kill-after=5 300

# The tests mostly wait for time limits to pass, so four run at once unless make was given -j.
# The target is named through a variable, or automake would leave its own rule out.
RUN_TESTS = check-TESTS
$(RUN_TESTS): AM_MAKEFLAGS += $$(echo " $$MAKEFLAGS" | grep -q ' -j' || echo -j4)

pkginclude_HEADERS = include/dconn/dconn.h include/dconn/backend.h \
	include/dconn/barrier.h include/dconn/log.h include/dconn/memory.h include/dconn/watch.h
pkgconfig_DATA = dconn.pc
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
dist_man_MANS = docs/man/dconn.1 docs/man/libdconn.3 docs/man/dconn-settings.5
EXTRA_DIST = .clang-format .clang-tidy CHANGELOG.md README.md contrib docs src/layers tests/guest

include src/Makefile.inc
include plugins/tcp/Makefile.inc
include plugins/verbs/Makefile.inc
include plugins/ucx/Makefile.inc
include plugins/ofi/Makefile.inc
include plugins/slurm/Makefile.inc
include tests/unit/Makefile.inc
include tests/step/Makefile.inc
include tests/sim/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/jobs/Makefile.inc
include tests/bench/Makefile.inc
include tests/manual/Makefile.inc
include tests/e2e/Makefile.inc
