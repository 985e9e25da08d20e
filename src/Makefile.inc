# Each part may use those above it, and none below.

noinst_LTLIBRARIES += src/libutil.la
src_libutil_la_SOURCES = \
	src/util/backend_list.c src/util/backend_list.h \
	src/util/clock.h \
	src/util/device.c src/util/device.h \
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
src_libdconn_la_LDFLAGS = -version-info 1:0:1 -export-symbols $(srcdir)/src/lib/libdconn.sym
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
	src/step/job.c src/step/job.h \
	src/step/layout.c src/step/layout.h \
	src/step/line.c src/step/line.h \
	src/step/local.c src/step/local.h \
	src/step/name_call.c src/step/name_call.h \
	src/step/order.c src/step/order.h \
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
	src/check/finding.c src/check/finding.h \
	src/check/pairs.h \
	src/check/rights.c src/check/rights.h

pkglibexec_PROGRAMS = src/dconn-agent
src_dconn_agent_SOURCES = \
	src/agent/agent.c src/agent/agent.h \
	src/agent/birth.c src/agent/birth.h \
	src/agent/bridge.c src/agent/bridge.h \
	src/agent/connect.c src/agent/connect.h \
	src/agent/control.c src/agent/control.h \
	src/agent/council.c src/agent/council.h \
	src/agent/directives.c src/agent/directives.h \
	src/agent/environment.c src/agent/environment.h \
	src/agent/events.c src/agent/events.h \
	src/agent/fence.c src/agent/fence.h \
	src/agent/fence_errors.c src/agent/fence_errors.h \
	src/agent/fetch.c src/agent/fetch.h \
	src/agent/gate.c src/agent/gate.h \
	src/agent/group.c src/agent/group.h \
	src/agent/info_list.c src/agent/info_list.h \
	src/agent/kin.c src/agent/kin.h \
	src/agent/logging.c src/agent/logging.h \
	src/agent/losses.c src/agent/losses.h \
	src/agent/main.c \
	src/agent/meeting.c src/agent/meeting.h \
	src/agent/mesh.c src/agent/mesh.h \
	src/agent/names.c src/agent/names.h \
	src/agent/namespace.c src/agent/namespace.h \
	src/agent/packing.c src/agent/packing.h \
	src/agent/peer_owner.c src/agent/peer_owner.h \
	src/agent/pmi/attributes.c \
	src/agent/pmi/commands.c src/agent/pmi/commands.h \
	src/agent/pmi/facts.c \
	src/agent/pmi/life.c \
	src/agent/pmi/mapping.c src/agent/pmi/mapping.h \
	src/agent/pmi/message.c src/agent/pmi/message.h \
	src/agent/pmi/names.c \
	src/agent/pmi/order.c src/agent/pmi/order.h \
	src/agent/pmi/pmi.h \
	src/agent/pmi/session.c src/agent/pmi/session.h \
	src/agent/pmi/space.c \
	src/agent/pmi/spawn.c \
	src/agent/pmi/store.c src/agent/pmi/store.h \
	src/agent/post.c src/agent/post.h \
	src/agent/process_sets.c src/agent/process_sets.h \
	src/agent/process_table.c src/agent/process_table.h \
	src/agent/queries.c src/agent/queries.h \
	src/agent/ranks.c src/agent/ranks.h \
	src/agent/relatives.c src/agent/relatives.h \
	src/agent/sentry.c src/agent/sentry.h \
	src/agent/server.c src/agent/server.h \
	src/agent/services.c src/agent/services.h \
	src/agent/shift.h \
	src/agent/spawn.c src/agent/spawn.h \
	src/agent/stopwatch.c src/agent/stopwatch.h \
	src/agent/tasks.c src/agent/tasks.h \
	src/agent/tools.c src/agent/tools.h \
	src/agent/topology.c src/agent/topology.h \
	src/agent/uplink.c src/agent/uplink.h \
	src/agent/waits.c src/agent/waits.h \
	src/agent/warning.c src/agent/warning.h \
	src/agent/whereabouts.c src/agent/whereabouts.h
src_dconn_agent_LDADD = src/libbackend_options.la src/libstep.la src/libutil.la src/libdconn.la \
	$(PMIX_LIBS) $(HWLOC_LIBS) $(EVENT_THREADS_LIBS)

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

# What a launcher holds. It links no PMIx and no backend, because it runs as root under Slurm.
noinst_LTLIBRARIES += src/liblaunch.la
src_liblaunch_la_SOURCES = \
	src/head/births.c src/head/births.h \
	src/head/blame.c src/head/blame.h \
	src/head/callers.c \
	src/head/census.c src/head/census.h \
	src/head/children.c src/head/children.h \
	src/head/family.c src/head/family.h \
	src/head/head.c src/head/head.h \
	src/head/inquest.c \
	src/head/judge.c src/head/judge.h \
	src/head/launch.c src/head/launch.h \
	src/head/logbook.c src/head/logbook.h \
	src/head/meetings.c src/head/meetings.h \
	src/head/name_desk.c src/head/name_desk.h \
	src/head/name_store.c src/head/name_store.h \
	src/head/office.c src/head/office.h \
	src/head/parking.c \
	src/head/preflight.c src/head/preflight.h \
	src/head/report.c src/head/report.h \
	src/head/roster.c src/head/roster.h \
	src/head/rulings.c \
	src/head/seats.c \
	src/head/services.c src/head/services.h \
	src/head/signals.c src/head/signals.h \
	src/head/state.h \
	src/head/timeline.c src/head/timeline.h \
	src/head/trace.c src/head/trace.h \
	src/warden/last_words.c src/warden/last_words.h \
	src/warden/state.h \
	src/warden/task.c \
	src/warden/tell.c src/warden/tell.h \
	src/warden/warden.c src/warden/warden.h \
	src/warden/watch.c
src_liblaunch_la_LIBADD = src/libstep.la src/libutil.la $(JANSSON_LIBS)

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
