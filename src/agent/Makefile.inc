pkglibexec_PROGRAMS = src/dconn-agent
src_dconn_agent_SOURCES = \
	src/agent/agent.c src/agent/agent.h \
	src/agent/attributes.c src/agent/attributes.h \
	src/agent/barrier.c src/agent/barrier.h \
	src/agent/binding.c src/agent/binding.h \
	src/agent/birth.c src/agent/birth.h \
	src/agent/cleanup.c src/agent/cleanup.h \
	src/agent/client_process.c src/agent/client_process.h \
	src/agent/collective.c src/agent/collective.h \
	src/agent/control.c src/agent/control.h \
	src/agent/council.c src/agent/council.h \
	src/agent/data/commit.c src/agent/data/commit.h \
	src/agent/data/ds21.c src/agent/data/ds21.h \
	src/agent/data/ds21_files.c src/agent/data/ds21_files.h \
	src/agent/data/entries.c src/agent/data/entries.h \
	src/agent/data/fetch.c src/agent/data/fetch.h \
	src/agent/data/get.c src/agent/data/get.h \
	src/agent/data/get_value.c src/agent/data/get_value.h \
	src/agent/data/init.c src/agent/data/init.h \
	src/agent/data/kin_fetch.c src/agent/data/kin_fetch.h \
	src/agent/data/kvs.c src/agent/data/kvs.h \
	src/agent/data/modex.c src/agent/data/modex.h \
	src/agent/data/reply.c src/agent/data/reply.h \
	src/agent/data/stores.c src/agent/data/stores.h \
	src/agent/directives.c src/agent/directives.h \
	src/agent/environment.c src/agent/environment.h \
	src/agent/events.c src/agent/events.h \
	src/agent/fence.c src/agent/fence.h \
	src/agent/filter/connection.c src/agent/filter/connection.h \
	src/agent/filter/filter.c src/agent/filter/filter.h \
	src/agent/filter/fixed_width.c src/agent/filter/fixed_width.h \
	src/agent/filter/greeting.c src/agent/filter/greeting.h \
	src/agent/filter/libc.c \
	src/agent/filter/message.c src/agent/filter/message.h \
	src/agent/filter/repack.c src/agent/filter/repack.h \
	src/agent/filter/request.h \
	src/agent/gate.c src/agent/gate.h \
	src/agent/group.c src/agent/group.h \
	src/agent/group_data.c src/agent/group_data.h \
	src/agent/group_table.c src/agent/group_table.h \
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
	src/agent/post.c src/agent/post.h \
	src/agent/proc_list.c src/agent/proc_list.h \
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

include src/agent/pmi/Makefile.inc
