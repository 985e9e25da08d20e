# The fuzzers. "make check" links each with replay.c. contrib/fuzz adds libFuzzer, whose main() wins.
FUZZERS = tests/fuzz/frames tests/fuzz/job tests/fuzz/pmi tests/fuzz/rpc tests/fuzz/wireup
check_PROGRAMS += $(FUZZERS)
TESTS += $(FUZZERS)
EXTRA_DIST += tests/fuzz/findings

FUZZ_CPPFLAGS = $(AM_CPPFLAGS) -DFINDINGS_DIR='"$(abs_srcdir)/tests/fuzz/findings"'

# Each --wrap has its INSTEAD_OF() in the source.
check_LTLIBRARIES += tests/fuzz/libcommon.la
tests_fuzz_libcommon_la_SOURCES = \
	tests/fuzz/common/fuzz.c tests/fuzz/common/fuzz.h \
	tests/fuzz/common/heap.c tests/fuzz/common/heap.h \
	tests/fuzz/common/layouts.h \
	tests/fuzz/common/replay.c \
	tests/fuzz/common/world.c tests/fuzz/common/world.h \
	tests/fuzz/parts.h
tests_fuzz_libcommon_la_CPPFLAGS = $(FUZZ_CPPFLAGS)
FUZZ_LIBS = tests/fuzz/libcommon.la src/liblaunch.la
FUZZ_WRAPS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free \
	-Wl,--wrap=net_listen,--wrap=pthread_join,--wrap=thread_start,--wrap=thread_start_and_wait

check_LTLIBRARIES += tests/fuzz/librig.la
tests_fuzz_librig_la_SOURCES = \
	tests/fuzz/rig/arrival.c \
	tests/fuzz/rig/backend.c \
	tests/fuzz/rig/errand.c \
	tests/fuzz/rig/node.c tests/fuzz/rig/node.h \
	tests/fuzz/rig/program.c \
	tests/fuzz/rig/quorum.c \
	tests/fuzz/rig/rig.h \
	tests/fuzz/rig/scene.c
RIG_LIBS = tests/fuzz/librig.la tests/fuzz/libcommon.la src/libcore.la src/libstep.la src/libutil.la
RIG_WRAPS = $(FUZZ_WRAPS) -Wl,--wrap=backend_list_parse,--wrap=instance_is_progress_thread \
	-Wl,--wrap=batch_decode,--wrap=module_load,--wrap=relay_on_piece,--wrap=bypass_on_piece

tests_fuzz_frames_SOURCES = tests/fuzz/frames.c tests/fuzz/frames_tcp.c \
	plugins/tcp/address.c plugins/tcp/dial.c plugins/tcp/link.c
tests_fuzz_frames_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_frames_LDADD = $(RIG_LIBS)
tests_fuzz_frames_LDFLAGS = $(RIG_WRAPS)

tests_fuzz_wireup_SOURCES = tests/fuzz/wireup.c plugins/tcp/address.c
tests_fuzz_wireup_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_wireup_LDADD = $(RIG_LIBS)
tests_fuzz_wireup_LDFLAGS = $(RIG_WRAPS)

if WITH_VERBS
FUZZ_CPPFLAGS += -DWITH_VERBS $(VERBS_CFLAGS)
tests_fuzz_frames_SOURCES += tests/fuzz/frames_verbs.c plugins/verbs/inbox.c
tests_fuzz_wireup_SOURCES += tests/fuzz/wireup_verbs.c plugins/verbs/device/address.c plugins/verbs/device/port.c
endif

if WITH_OFI
FUZZ_CPPFLAGS += -DWITH_OFI $(OFI_CFLAGS)
tests_fuzz_frames_SOURCES += tests/fuzz/frames_ofi.c plugins/ofi/packet.c
tests_fuzz_wireup_SOURCES += tests/fuzz/wireup_ofi.c plugins/ofi/fabric/address.c plugins/ofi/fabric/library.c
endif

tests_fuzz_rpc_SOURCES = tests/fuzz/rpc.c tests/fuzz/rpc_agent.c tests/fuzz/rpc_errmgr.c \
	tests/fuzz/rpc_head.c tests/fuzz/rpc_head.h tests/fuzz/rpc_head_seeds.c \
	tests/fuzz/rpc_monitor.c
tests_fuzz_rpc_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_rpc_LDADD = src/libagent.la src/libbackend_options.la $(FUZZ_LIBS) src/libcore.la \
	src/libutil.la $(PMIX_LIBS)
tests_fuzz_rpc_LDFLAGS = $(FUZZ_WRAPS) \
	-Wl,--wrap=dir_create,--wrap=dir_release,--wrap=dir_remove,--wrap=rpc_call,--wrap=tsearch

tests_fuzz_job_SOURCES = tests/fuzz/job.c plugins/slurm/multi_prog.c
tests_fuzz_job_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_job_LDADD = $(FUZZ_LIBS)
tests_fuzz_job_LDFLAGS = $(FUZZ_WRAPS) -Wl,--wrap=access

tests_fuzz_pmi_SOURCES = tests/fuzz/pmi.c src/agent/codec/pmi_mapping.c src/pmi/message.c \
	src/agent/pmi/spawn_request.c src/agent/pmi/group.c
tests_fuzz_pmi_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_pmi_LDADD = $(FUZZ_LIBS)
tests_fuzz_pmi_LDFLAGS = $(FUZZ_WRAPS)
