# What a launcher holds. It links no PMIx and no backend, because it runs as root under Slurm.
noinst_LTLIBRARIES += src/liblaunch.la
src_liblaunch_la_SOURCES = \
	src/head/blame.c src/head/blame.h \
	src/head/callers.c \
	src/head/head.c src/head/head.h \
	src/head/inquest.c \
	src/head/judge.c src/head/judge.h \
	src/head/office.c src/head/office.h \
	src/head/parking.c \
	src/head/preflight.c src/head/preflight.h \
	src/head/rulings.c \
	src/head/seats.c \
	src/head/services.c src/head/services.h \
	src/head/state.h \
	src/head/termination.c \
	src/head/spawn/children.c src/head/spawn/children.h \
	src/head/spawn/family.c src/head/spawn/family.h \
	src/head/spawn/job_table.c src/head/spawn/job_table.h \
	src/head/spawn/launch.c src/head/spawn/launch.h \
	src/head/spawn/spawn.c src/head/spawn/spawn.h \
	src/head/services/barrier.c src/head/services/barrier.h \
	src/head/services/client_log.c src/head/services/client_log.h \
	src/head/services/name_store.c src/head/services/name_store.h \
	src/head/services/proctable.c src/head/services/proctable.h \
	src/head/services/publish.c src/head/services/publish.h \
	src/head/services/signals.c src/head/services/signals.h \
	src/head/report/report.c src/head/report/report.h \
	src/head/report/timeline.c src/head/report/timeline.h \
	src/head/report/trace.c src/head/report/trace.h \
	src/monitor/agent_log.c src/monitor/agent_log.h \
	src/monitor/cgroup.c src/monitor/cgroup.h \
	src/monitor/environment.c src/monitor/environment.h \
	src/monitor/log_limit.c src/monitor/log_limit.h \
	src/monitor/monitor.c src/monitor/monitor.h \
	src/monitor/renewal.c \
	src/monitor/state.h \
	src/monitor/task.c \
	src/monitor/tell.c src/monitor/tell.h \
	src/monitor/watch.c
src_liblaunch_la_LIBADD = src/libstep.la src/libutil.la $(JANSSON_LIBS)
