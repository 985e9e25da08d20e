# The part of an agent that keeps no global state, which the simulation runs too.
noinst_LTLIBRARIES += src/libagent.la
src_libagent_la_SOURCES = \
	src/agent/core/agent.c src/agent/core/agent.h \
	src/agent/core/late_ranks.c src/agent/core/late_ranks.h \
	src/agent/core/losses.c src/agent/core/losses.h \
	src/agent/core/mesh.c src/agent/core/mesh.h \
	src/agent/core/other_steps.c src/agent/core/other_steps.h \
	src/agent/core/ranks.c src/agent/core/ranks.h \
	src/agent/core/report.c src/agent/core/report.h \
	src/agent/core/takeover.c src/agent/core/takeover.h \
	src/agent/core/uplink.c src/agent/core/uplink.h \
	src/agent/core/waits.c src/agent/core/waits.h \
	src/agent/codec/directives.c src/agent/codec/directives.h \
	src/agent/codec/entries.c src/agent/codec/entries.h \
	src/agent/codec/fixed_width.c src/agent/codec/fixed_width.h \
	src/agent/codec/info_list.c src/agent/codec/info_list.h \
	src/agent/codec/message.c src/agent/codec/message.h \
	src/agent/codec/packing.c src/agent/codec/packing.h \
	src/agent/codec/pmi_mapping.c src/agent/codec/pmi_mapping.h \
	src/agent/codec/proc_list.c src/agent/codec/proc_list.h \
	src/agent/data/dmodex.c src/agent/data/dmodex.h \
	src/agent/data/kvs.c src/agent/data/kvs.h \
	src/agent/coll/cross_step.c src/agent/coll/cross_step.h \
	src/agent/coll/fence.c src/agent/coll/fence.h \
	src/agent/coll/modex.c src/agent/coll/modex.h \
	src/agent/coll/node_group.c src/agent/coll/node_group.h \
	src/agent/control/control.c src/agent/control/control.h \
	src/agent/control/handover.c src/agent/control/handover.h

# It has an installed path in it, so the tests replace it with a copy of their own.
noinst_LTLIBRARIES += src/libstacks.la
src_libstacks_la_SOURCES = src/agent/status/stacks.c src/agent/status/stacks.h

pkglibexec_PROGRAMS = src/dconn-agent
src_dconn_agent_SOURCES = \
	src/agent/environment.c src/agent/environment.h \
	src/agent/main.c \
	src/agent/mismatch.c src/agent/mismatch.h \
	src/agent/services.c src/agent/services.h \
	src/agent/startup.c src/agent/startup.h \
	src/agent/local/binding.c src/agent/local/binding.h \
	src/agent/local/calls.c src/agent/local/calls.h \
	src/agent/local/client_process.c src/agent/local/client_process.h \
	src/agent/local/deadlock.c src/agent/local/deadlock.h \
	src/agent/local/process.c src/agent/local/process.h \
	src/agent/local/programs.c src/agent/local/programs.h \
	src/agent/local/tasks.c src/agent/local/tasks.h \
	src/agent/local/topology.c src/agent/local/topology.h \
	src/agent/local/ulfm.c src/agent/local/ulfm.h \
	src/agent/status/describe.c src/agent/status/describe.h \
	src/agent/store/attributes.c src/agent/store/attributes.h \
	src/agent/store/ds21.c src/agent/store/ds21.h \
	src/agent/store/ds21_files.c src/agent/store/ds21_files.h \
	src/agent/store/namespace.c src/agent/store/namespace.h \
	src/agent/store/stores.c src/agent/store/stores.h \
	src/agent/pmix/filter.c src/agent/pmix/filter.h \
	src/agent/pmix/server.c src/agent/pmix/server.h \
	src/agent/pmix/compat/cleanup.c src/agent/pmix/compat/cleanup.h \
	src/agent/pmix/compat/connection.c src/agent/pmix/compat/connection.h \
	src/agent/pmix/compat/default_handler.c src/agent/pmix/compat/default_handler.h \
	src/agent/pmix/compat/encodings.c src/agent/pmix/compat/encodings.h \
	src/agent/pmix/compat/entry_queue.c src/agent/pmix/compat/entry_queue.h \
	src/agent/pmix/compat/event_cache.c src/agent/pmix/compat/event_cache.h \
	src/agent/pmix/compat/gate.c src/agent/pmix/compat/gate.h \
	src/agent/pmix/compat/greeting.c src/agent/pmix/compat/greeting.h \
	src/agent/pmix/compat/iof_push.h \
	src/agent/pmix/compat/libc.c \
	src/agent/pmix/compat/listener_thread.c src/agent/pmix/compat/listener_thread.h \
	src/agent/pmix/compat/peer_owner.c src/agent/pmix/compat/peer_owner.h \
	src/agent/pmix/compat/repack.c src/agent/pmix/compat/repack.h \
	src/agent/pmix/compat/shift.h \
	src/agent/pmix/requests/barrier.c src/agent/pmix/requests/barrier.h \
	src/agent/pmix/requests/collective.c src/agent/pmix/requests/collective.h \
	src/agent/pmix/requests/commit.c src/agent/pmix/requests/commit.h \
	src/agent/pmix/requests/get.c src/agent/pmix/requests/get.h \
	src/agent/pmix/requests/get_value.c src/agent/pmix/requests/get_value.h \
	src/agent/pmix/requests/group.c src/agent/pmix/requests/group.h \
	src/agent/pmix/requests/group_data.c src/agent/pmix/requests/group_data.h \
	src/agent/pmix/requests/group_table.c src/agent/pmix/requests/group_table.h \
	src/agent/pmix/requests/init.c src/agent/pmix/requests/init.h \
	src/agent/pmix/requests/listen.c src/agent/pmix/requests/listen.h \
	src/agent/pmix/requests/program.c src/agent/pmix/requests/program.h \
	src/agent/pmix/requests/reply.c src/agent/pmix/requests/reply.h \
	src/agent/pmix/flow/drain.c src/agent/pmix/flow/drain.h \
	src/agent/pmix/flow/open_calls.c src/agent/pmix/flow/open_calls.h \
	src/agent/pmix/flow/spool.c src/agent/pmix/flow/spool.h \
	src/agent/pmix/flow/window.c src/agent/pmix/flow/window.h \
	src/agent/pmix/queries/namespaces.c src/agent/pmix/queries/namespaces.h \
	src/agent/pmix/queries/process_sets.c src/agent/pmix/queries/process_sets.h \
	src/agent/pmix/queries/process_table.c src/agent/pmix/queries/process_table.h \
	src/agent/pmix/queries/resolve.c src/agent/pmix/queries/resolve.h \
	src/agent/pmix/upcalls/direct_modex.c src/agent/pmix/upcalls/direct_modex.h \
	src/agent/pmix/upcalls/job_control.c src/agent/pmix/upcalls/job_control.h \
	src/agent/pmix/upcalls/log.c src/agent/pmix/upcalls/log.h \
	src/agent/pmix/upcalls/notify.c src/agent/pmix/upcalls/notify.h \
	src/agent/pmix/upcalls/publish.c src/agent/pmix/upcalls/publish.h \
	src/agent/pmix/upcalls/query.c src/agent/pmix/upcalls/query.h \
	src/agent/pmix/upcalls/query_request.c src/agent/pmix/upcalls/query_request.h \
	src/agent/pmix/upcalls/spawn.c src/agent/pmix/upcalls/spawn.h \
	src/agent/pmix/upcalls/tool.c src/agent/pmix/upcalls/tool.h \
	src/agent/pmi/attributes.c \
	src/agent/pmi/barrier.c \
	src/agent/pmi/group.c src/agent/pmi/group.h \
	src/agent/pmi/handlers.h \
	src/agent/pmi/job_info.c \
	src/agent/pmi/kvs.c src/agent/pmi/kvs.h \
	src/agent/pmi/lifecycle.c \
	src/agent/pmi/names.c \
	src/agent/pmi/pmi.c src/agent/pmi/pmi.h \
	src/agent/pmi/port.c src/agent/pmi/port.h \
	src/agent/pmi/session.c src/agent/pmi/session.h \
	src/agent/pmi/spawn.c \
	src/agent/pmi/spawn_request.c src/agent/pmi/spawn_request.h \
	src/agent/pmi/store.c src/agent/pmi/store.h
src_dconn_agent_LDADD = src/libstacks.la src/libagent.la src/libbackend_options.la src/libstep.la \
	src/libutil.la src/libdconn.la $(PMIX_LIBS) $(HWLOC_LIBS) $(EVENT_THREADS_LIBS)
