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
	src/head/termination.c \
	src/head/timeline.c src/head/timeline.h \
	src/head/trace.c src/head/trace.h \
	src/warden/cgroup.c src/warden/cgroup.h \
	src/warden/environment.c src/warden/environment.h \
	src/warden/last_words.c src/warden/last_words.h \
	src/warden/renewal.c \
	src/warden/state.h \
	src/warden/task.c \
	src/warden/tell.c src/warden/tell.h \
	src/warden/warden.c src/warden/warden.h \
	src/warden/watch.c
src_liblaunch_la_LIBADD = src/libstep.la src/libutil.la $(JANSSON_LIBS)
