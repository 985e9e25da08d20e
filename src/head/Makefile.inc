# What a launcher holds. It links no PMIx and no backend, because it runs as root under Slurm.
noinst_LTLIBRARIES += src/liblaunch.la
src_liblaunch_la_SOURCES = \
	src/head/head.c src/head/head.h \
	src/head/preflight.c src/head/preflight.h \
	src/head/services.c src/head/services.h \
	src/head/thread.c src/head/thread.h \
	src/head/core/admission.c src/head/core/admission.h \
	src/head/core/context.h \
	src/head/core/foreign.c src/head/core/foreign.h \
	src/head/core/late_nodes.c src/head/core/late_nodes.h \
	src/head/core/launch.c src/head/core/launch.h \
	src/head/core/output.c src/head/core/output.h \
	src/head/core/peers.c src/head/core/peers.h \
	src/head/core/router.c src/head/core/router.h \
	src/head/names/name_store.c src/head/names/name_store.h \
	src/head/names/open_mpi_port.c src/head/names/open_mpi_port.h \
	src/head/spawn/children.c src/head/spawn/children.h \
	src/head/spawn/job_table.c src/head/spawn/job_table.h \
	src/head/spawn/spawn.c src/head/spawn/spawn.h \
	src/head/services/barrier.c src/head/services/barrier.h \
	src/head/services/client_log.c src/head/services/client_log.h \
	src/head/services/discovery.c src/head/services/discovery.h \
	src/head/services/drain.c src/head/services/drain.h \
	src/head/services/handover.c src/head/services/handover.h \
	src/head/services/job_barrier.c src/head/services/job_barrier.h \
	src/head/services/name_sharing.c src/head/services/name_sharing.h \
	src/head/services/proctable.c src/head/services/proctable.h \
	src/head/services/publish.c src/head/services/publish.h \
	src/head/services/signals.c src/head/services/signals.h \
	src/head/services/step_search.c src/head/services/step_search.h \
	src/head/services/unread_pmi.c src/head/services/unread_pmi.h \
	src/head/status/survey.c src/head/status/survey.h \
	src/head/status/time_limit.c src/head/status/time_limit.h \
	src/status/answer.c src/status/answer.h \
	src/status/culprits.c src/status/culprits.h \
	src/status/print.c src/status/print.h \
	src/head/report/recording.c src/head/report/recording.h \
	src/head/report/report.c src/head/report/report.h \
	src/head/report/state.h \
	src/head/report/table.c src/head/report/table.h \
	src/head/report/tally.c src/head/report/tally.h \
	src/head/report/timeline.c src/head/report/timeline.h \
	src/head/report/trace.c src/head/report/trace.h \
	src/monitor/cgroup.c src/monitor/cgroup.h \
	src/monitor/clients.c src/monitor/clients.h \
	src/monitor/environment.c src/monitor/environment.h \
	src/monitor/handover.c src/monitor/handover.h \
	src/monitor/invitations.c src/monitor/invitations.h \
	src/monitor/log/agent_log.c src/monitor/log/agent_log.h \
	src/monitor/log/log_limit.c src/monitor/log/log_limit.h \
	src/monitor/monitor.c src/monitor/monitor.h \
	src/monitor/plan.h \
	src/monitor/recorder.c src/monitor/recorder.h \
	src/monitor/remover.c src/monitor/remover.h \
	src/monitor/reporter.c src/monitor/reporter.h \
	src/monitor/state.h \
	src/monitor/task.c \
	src/monitor/unread_pmi.c src/monitor/unread_pmi.h \
	src/monitor/watch.c src/monitor/watch.h \
	src/record/line.c src/record/line.h \
	src/record/record.c src/record/record.h
src_liblaunch_la_LIBADD = src/libstep.la src/libutil.la $(JANSSON_LIBS)
