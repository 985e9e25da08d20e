# Each part may use those above it, and none below.

noinst_LTLIBRARIES += src/libutil.la
src_libutil_la_SOURCES = \
	src/util/backend_list.c src/util/backend_list.h \
	src/util/clock.h \
	src/util/device.c src/util/device.h \
	src/util/interfaces.c src/util/interfaces.h \
	src/util/io.c src/util/io.h \
	src/util/lobby.c src/util/lobby.h \
	src/util/macros.h \
	src/util/net.c src/util/net.h \
	src/util/process.c src/util/process.h \
	src/util/text.c src/util/text.h \
	src/util/thread.c src/util/thread.h \
	src/util/wire.c src/util/wire.h \
	src/util/worker.c src/util/worker.h
src_libutil_la_LIBADD = $(EVENT_LIBS) $(SODIUM_LIBS)

# libdconn with its internals in reach, for the unit tests.
noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = \
	src/lib/buffer.c \
	src/lib/barrier.c src/lib/barrier.h src/lib/barrier_wait.c \
	src/lib/checksum.c src/lib/checksum.h \
	src/lib/collective.c src/lib/collective.h \
	src/lib/connect.c src/lib/connect.h \
	src/lib/fallback.c src/lib/fallback.h \
	src/lib/flush.c src/lib/flush.h \
	src/lib/frame.c src/lib/frame.h \
	src/lib/gather.c src/lib/gather.h \
	src/lib/group.c src/lib/group.h \
	src/lib/heap.c src/lib/heap.h \
	src/lib/instance.c src/lib/instance.h \
	src/lib/loader.c src/lib/loader.h \
	src/lib/log.h \
	src/lib/log/batch.c src/lib/log/batch.h \
	src/lib/log/election.c src/lib/log/election.h \
	src/lib/log/follower.c src/lib/log/follower.h \
	src/lib/log/leader.c src/lib/log/leader.h \
	src/lib/log/log.c src/lib/log/logs.c src/lib/log/state.h \
	src/lib/log/memo.c src/lib/log/memo.h \
	src/lib/log/news.c src/lib/log/news.h \
	src/lib/log/store.c src/lib/log/store.h \
	src/lib/members.c src/lib/members.h \
	src/lib/memory.h \
	src/lib/memory/access.c src/lib/memory/access.h \
	src/lib/memory/counter.c src/lib/memory/counter.h \
	src/lib/memory/memory.c src/lib/memory/state.h \
	src/lib/memory/native.c src/lib/memory/native.h \
	src/lib/memory/note.c src/lib/memory/note.h \
	src/lib/memory/permit.c src/lib/memory/permit.h \
	src/lib/memory/region.c src/lib/memory/region.h \
	src/lib/memory/serve.c src/lib/memory/serve.h \
	src/lib/memory/transfer.c src/lib/memory/transfer.h \
	src/lib/notice.c src/lib/notice.h \
	src/lib/offload.c src/lib/offload.h \
	src/lib/options.c src/lib/options.h \
	src/lib/peer.c src/lib/peer.h \
	src/lib/pool.c src/lib/pool.h \
	src/lib/receive.c src/lib/receive.h \
	src/lib/relay.c src/lib/relay.h \
	src/lib/route.c src/lib/route.h \
	src/lib/schedule.c src/lib/schedule.h \
	src/lib/score.c src/lib/score.h \
	src/lib/send.c \
	src/lib/silence.c src/lib/silence.h \
	src/lib/status.c src/lib/status.h \
	src/lib/stream.c src/lib/stream.h \
	src/lib/upcalls.c src/lib/upcalls.h \
	src/lib/watch.h \
	src/lib/watch/beacon.c src/lib/watch/beacon.h \
	src/lib/watch/gauge.c src/lib/watch/gauge.h \
	src/lib/watch/lease.c src/lib/watch/lease.h \
	src/lib/watch/watch.c \
	src/lib/wireup.c src/lib/wireup.h
src_libcore_la_LIBADD = src/libutil.la $(EVENT_THREADS_LIBS) $(ISAL_LIBS) -ldl

lib_LTLIBRARIES = src/libdconn.la
src_libdconn_la_SOURCES =
src_libdconn_la_LIBADD = src/libcore.la
src_libdconn_la_LDFLAGS = -version-info 2:0:2 -export-symbols $(srcdir)/src/lib/libdconn.sym
EXTRA_src_libdconn_la_DEPENDENCIES = src/lib/libdconn.sym
EXTRA_DIST += src/lib/libdconn.sym

# What the processes of a step say to each other.
noinst_LTLIBRARIES += src/libstep.la
src_libstep_la_SOURCES = \
	src/step/card.c src/step/card.h \
	src/step/channel.c src/step/channel.h \
	src/step/dirs.c src/step/dirs.h \
	src/step/docket.c src/step/docket.h \
	src/step/ending.c src/step/ending.h \
	src/step/env_list.c src/step/env_list.h \
	src/step/host_list.c src/step/host_list.h \
	src/step/inherited.c src/step/inherited.h \
	src/step/job.c src/step/job.h \
	src/step/layout.c src/step/layout.h \
	src/step/line.c src/step/line.h \
	src/step/local.c src/step/local.h \
	src/step/name_call.c src/step/name_call.h \
	src/step/order.c src/step/order.h \
	src/step/own_address.c src/step/own_address.h \
	src/step/pass.c src/step/pass.h \
	src/step/post.c src/step/post.h \
	src/step/process_row.c src/step/process_row.h \
	src/step/rank_set.c src/step/rank_set.h \
	src/step/setting_table.c \
	src/step/settings.c src/step/settings.h \
	src/step/sideband.c src/step/sideband.h

# The part of those that calls libdconn, which the Slurm plugin must not need.
noinst_LTLIBRARIES += src/libbackend_options.la
src_libbackend_options_la_SOURCES = src/step/backend_options.c src/step/backend_options.h

# What the two halves of dconn check share.
noinst_LTLIBRARIES += src/libcheck.la
src_libcheck_la_SOURCES = \
	src/check/backends.c src/check/backends.h \
	src/check/finding.c src/check/finding.h \
	src/check/pairs.h \
	src/check/rights.c src/check/rights.h

include src/agent/Makefile.inc

# The task of a spawned step.
pkglibexec_PROGRAMS += src/dconn-spawned
src_dconn_spawned_SOURCES = src/shim/main.c
src_dconn_spawned_LDADD = src/libstep.la src/libutil.la

# What `dconn bench` runs: a PMIx client, apart so that dconn itself links no PMIx.
pkglibexec_PROGRAMS += src/dconn-bench
src_dconn_bench_SOURCES = \
	src/bench/barrier.c \
	src/bench/bench.h \
	src/bench/failover/candidate.c src/bench/failover/candidate.h \
	src/bench/failover/director.c \
	src/bench/failover/keeper.c src/bench/failover/keeper.h \
	src/bench/failover/ledger.h src/bench/failover/letter.h \
	src/bench/hub.c src/bench/hub.h \
	src/bench/main.c \
	src/bench/pairs/dial.c src/bench/pairs/dial.h \
	src/bench/pairs/pairs.c src/bench/pairs/pairs.h \
	src/bench/pingpong.c \
	src/bench/report.c src/bench/report.h \
	src/bench/samples.c src/bench/samples.h \
	src/bench/star.c src/bench/star.h \
	src/bench/team.c src/bench/team.h \
	src/bench/world.c src/bench/world.h
src_dconn_bench_LDADD = src/libcheck.la src/libbackend_options.la src/libstep.la src/libutil.la src/libdconn.la \
	$(PMIX_LIBS) $(JANSSON_LIBS) $(EVENT_THREADS_LIBS)

include src/head/Makefile.inc

bin_PROGRAMS = src/dconn
src_dconn_SOURCES = \
	src/admin/admin.h \
	src/admin/check.c src/admin/check.h \
	src/admin/config.c \
	src/admin/network.c \
	src/admin/room.c \
	src/admin/site.c src/admin/site.h \
	src/admin/slurm.c \
	src/admin/trial.c src/admin/trial.h \
	src/cli/main.c \
	src/cli/processes.c src/cli/processes.h \
	src/cli/run.c src/cli/run.h
src_dconn_CPPFLAGS = $(AM_CPPFLAGS) -DDCONN_SLURM_RELEASE='"$(SLURM_RELEASE)"' \
	-DDCONN_SLURM_PLUGIN_DIR='"$(slurmplugindir)"'
src_dconn_LDADD = src/libcheck.la src/libbackend_options.la src/liblaunch.la src/libdconn.la
