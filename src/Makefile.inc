# Each part may use those above it, and none below.

noinst_LTLIBRARIES += src/libutil.la
src_libutil_la_SOURCES = \
	src/util/backend_list.c src/util/backend_list.h \
	src/util/clock.h \
	src/util/io.c src/util/io.h \
	src/util/log.c src/util/log.h \
	src/util/macros.h \
	src/util/must.c src/util/must.h \
	src/util/mutex_wait.c src/util/mutex_wait.h \
	src/util/offload.c src/util/offload.h \
	src/util/process.c src/util/process.h \
	src/util/text.c src/util/text.h \
	src/util/thread.c src/util/thread.h \
	src/util/wire.c src/util/wire.h \
	src/util/worker.c src/util/worker.h \
	src/net/device.c src/net/device.h \
	src/net/interfaces.c src/net/interfaces.h \
	src/net/listener.c src/net/listener.h \
	src/net/socket.c src/net/socket.h
src_libutil_la_LIBADD = $(EVENT_LIBS) $(SODIUM_LIBS)

include src/lib/Makefile.inc

# What the processes of a step say to each other.
noinst_LTLIBRARIES += src/libstep.la
src_libstep_la_SOURCES = \
	src/cleanup/record.c src/cleanup/record.h \
	src/config/conf_file.c src/config/conf_file.h \
	src/config/env_list.c src/config/env_list.h \
	src/config/limits.h \
	src/config/own_address.c src/config/own_address.h \
	src/config/setting_table.c \
	src/config/settings.c src/config/settings.h \
	src/job/auth.c src/job/auth.h \
	src/job/dirs.c src/job/dirs.h \
	src/job/ending.c src/job/ending.h \
	src/job/host_list.c src/job/host_list.h \
	src/job/inherited.c src/job/inherited.h \
	src/job/job.c src/job/job.h \
	src/job/layout.c src/job/layout.h \
	src/job/local.c src/job/local.h \
	src/job/rank_set.c src/job/rank_set.h \
	src/job/rank_state.h \
	src/job/release.c src/job/release.h \
	src/job/spawn_request.c src/job/spawn_request.h \
	src/job/step_info.c src/job/step_info.h \
	src/pmi/abort.c src/pmi/abort.h \
	src/pmi/message.c src/pmi/message.h \
	src/rpc/client.c src/rpc/client.h \
	src/rpc/handover.h \
	src/rpc/invitation.c src/rpc/invitation.h \
	src/rpc/message.c src/rpc/message.h \
	src/rpc/name_call.c src/rpc/name_call.h \
	src/rpc/process_row.c src/rpc/process_row.h \
	src/rpc/rpc.c src/rpc/rpc.h \
	src/rpc/session.c src/rpc/session.h \
	src/rpc/timings.c src/rpc/timings.h \
	src/rpc/topics.h \
	src/rpc/transport.c src/rpc/transport.h \
	src/rpc/waker.c src/rpc/waker.h \
	src/status/gather.c src/status/gather.h \
	src/status/ranges.c src/status/ranges.h \
	src/status/status.c src/status/status.h \
	src/errmgr/action.h \
	src/errmgr/causes.c src/errmgr/causes.h \
	src/errmgr/detector.c src/errmgr/detector.h \
	src/errmgr/errmgr.c src/errmgr/errmgr.h \
	src/errmgr/evidence.c src/errmgr/evidence.h \
	src/errmgr/fact.c src/errmgr/fact.h \
	src/errmgr/policy.c src/errmgr/policy.h \
	src/errmgr/ring.c src/errmgr/ring.h \
	src/errmgr/runner.c src/errmgr/runner.h \
	src/errmgr/shutdown.c src/errmgr/shutdown.h \
	src/errmgr/slow_start.c src/errmgr/slow_start.h \
	src/errmgr/state.h

# The part of those that calls libdconn, which the Slurm plugin must not need.
noinst_LTLIBRARIES += src/libbackend_options.la
src_libbackend_options_la_SOURCES = src/config/backend_options.c src/config/backend_options.h

# What the two halves of dconn check share.
noinst_LTLIBRARIES += src/libcheck.la
src_libcheck_la_SOURCES = \
	src/cmd/check/backends.c src/cmd/check/backends.h \
	src/cmd/check/finding.c src/cmd/check/finding.h \
	src/cmd/check/pairs.h \
	src/cmd/check/rights.c src/cmd/check/rights.h

include src/agent/Makefile.inc

# The task of a spawned step.
pkglibexec_PROGRAMS += src/dconn-spawned
src_dconn_spawned_SOURCES = src/cmd/spawned/main.c
src_dconn_spawned_LDADD = src/libstep.la src/libutil.la

# What an agent runs for `dconn status --stacks`, apart so that the agent links no libdw.
pkglibexec_PROGRAMS += src/dconn-stacks
src_dconn_stacks_SOURCES = \
	src/cmd/stacks/frames.c src/cmd/stacks/frames.h \
	src/cmd/stacks/main.c \
	src/cmd/stacks/tracee.c src/cmd/stacks/tracee.h
src_dconn_stacks_LDADD = src/libutil.la $(DW_LIBS)

# What `dconn bench` runs: a PMIx client, apart so that dconn itself links no PMIx.
pkglibexec_PROGRAMS += src/dconn-bench
src_dconn_bench_SOURCES = \
	src/cmd/bench/barrier.c src/cmd/bench/barrier.h \
	src/cmd/bench/main.c \
	src/cmd/bench/pingpong.c src/cmd/bench/pingpong.h \
	src/cmd/bench/common/hub.c src/cmd/bench/common/hub.h \
	src/cmd/bench/common/report.c src/cmd/bench/common/report.h \
	src/cmd/bench/common/samples.c src/cmd/bench/common/samples.h \
	src/cmd/bench/common/section.h \
	src/cmd/bench/common/star.c src/cmd/bench/common/star.h \
	src/cmd/bench/common/team.c src/cmd/bench/common/team.h \
	src/cmd/bench/common/world.c src/cmd/bench/common/world.h \
	src/cmd/bench/failover/candidate.c src/cmd/bench/failover/candidate.h \
	src/cmd/bench/failover/coordinator.c src/cmd/bench/failover/coordinator.h \
	src/cmd/bench/failover/history.h \
	src/cmd/bench/failover/message.h \
	src/cmd/bench/failover/supervisor.c src/cmd/bench/failover/supervisor.h \
	src/cmd/bench/pairs/dial.c src/cmd/bench/pairs/dial.h \
	src/cmd/bench/pairs/pairs.c src/cmd/bench/pairs/pairs.h
src_dconn_bench_LDADD = src/libcheck.la src/libbackend_options.la src/libstep.la src/libutil.la src/libdconn.la \
	$(PMIX_LIBS) $(JANSSON_LIBS) $(EVENT_THREADS_LIBS)

include src/head/Makefile.inc

bin_PROGRAMS = src/dconn
src_dconn_SOURCES = \
	src/cmd/main.c \
	src/cmd/admin/admin.h \
	src/cmd/admin/check.c src/cmd/admin/check.h \
	src/cmd/admin/config.c \
	src/cmd/admin/network.c \
	src/cmd/admin/room.c \
	src/cmd/admin/site.c src/cmd/admin/site.h \
	src/cmd/admin/slurm.c \
	src/cmd/admin/trial.c src/cmd/admin/trial.h \
	src/cmd/run/command.c src/cmd/run/command.h \
	src/cmd/run/guard.c src/cmd/run/guard.h \
	src/cmd/run/processes.c src/cmd/run/processes.h \
	src/cmd/run/program.c src/cmd/run/program.h \
	src/cmd/run/run.c src/cmd/run/run.h \
	src/cmd/run/spawn.c src/cmd/run/spawn.h \
	src/cmd/run/output/lines.c src/cmd/run/output/lines.h \
	src/cmd/run/output/output.c src/cmd/run/output/output.h \
	src/cmd/run/output/relay.c src/cmd/run/output/relay.h \
	src/cmd/run/request/config_file.c src/cmd/run/request/config_file.h \
	src/cmd/run/request/machine.c src/cmd/run/request/machine.h \
	src/cmd/run/request/option_table.c src/cmd/run/request/option_table.h \
	src/cmd/run/request/options.c src/cmd/run/request/options.h \
	src/cmd/run/request/request.h \
	src/cmd/run/request/words.c src/cmd/run/request/words.h \
	src/cmd/status/ask.c src/cmd/status/ask.h \
	src/cmd/status/command.c src/cmd/status/command.h \
	src/cmd/status/delivery.c src/cmd/status/delivery.h \
	src/cmd/status/slurm_steps.c src/cmd/status/slurm_steps.h \
	src/cmd/status/status.c src/cmd/status/status.h \
	src/cmd/status/steps.c src/cmd/status/steps.h \
	src/cmd/summary/log_file.c src/cmd/summary/log_file.h \
	src/cmd/summary/series.c src/cmd/summary/series.h \
	src/cmd/summary/summary.c src/cmd/summary/summary.h
src_dconn_CPPFLAGS = $(AM_CPPFLAGS) -DDCONN_SLURM_RELEASE='"$(SLURM_RELEASE)"' \
	-DDCONN_SLURM_PLUGIN_DIR='"$(slurmplugindir)"'
src_dconn_LDADD = src/libcheck.la src/libbackend_options.la src/liblaunch.la src/libdconn.la \
	$(JANSSON_LIBS)

# dconn goes by its name to tell that it is dconn-mpiexec.
install-exec-hook:
	ln -sf dconn$(EXEEXT) '$(DESTDIR)$(bindir)/dconn-mpiexec$(EXEEXT)'

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contrib/completion/dconn

install-data-hook:
	ln -sf dconn '$(DESTDIR)$(completiondir)/dconn-mpiexec'
	ln -sf dconn.1 '$(DESTDIR)$(man1dir)/dconn-mpiexec.1'

uninstall-hook:
	rm -f '$(DESTDIR)$(bindir)/dconn-mpiexec$(EXEEXT)' '$(DESTDIR)$(completiondir)/dconn-mpiexec' \
		'$(DESTDIR)$(man1dir)/dconn-mpiexec.1'
