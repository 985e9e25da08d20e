# To add a test: write test_NAME.c, and copy one of the blocks below.

UNIT_TESTS =
# These need an RDMA device, so "make check" only builds them, and tests/guest/run runs them.
GUEST_TESTS =
check_LTLIBRARIES =

if WITH_TESTS
UNIT_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) -DBUILD_DIR='"$(abs_builddir)"'
UNIT_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wno-unused-parameter
# A test links one of these two: libdconn as its users see it, or with its internals in reach.
UNIT_PUBLIC = tests/unit/libharness.la src/libdconn.la
UNIT_INTERNAL = tests/unit/libharness.la src/libcore.la

check_LTLIBRARIES += tests/unit/libharness.la
tests_unit_libharness_la_SOURCES = \
	tests/unit/cluster.c tests/unit/cluster.h \
	tests/unit/sanitizers.c tests/unit/sanitizers.h \
	tests/unit/sockets.c tests/unit/sockets.h \
	tests/unit/threads.h tests/unit/unit.h
tests_unit_libharness_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_libharness_la_CFLAGS = $(UNIT_CFLAGS)
tests_unit_libharness_la_LIBADD = $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_orders
tests_unit_test_orders_SOURCES = tests/unit/test_orders.c tests/unit/model.c tests/unit/model.h
tests_unit_test_orders_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_orders_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_orders_LDADD = $(UNIT_INTERNAL)
# The model has one thread, and would spend its time on ThreadSanitizer. libdconn's code stays watched.
$(tests_unit_test_orders_OBJECTS): override CFLAGS += -fno-sanitize=thread

UNIT_TESTS += tests/unit/test_wireup
tests_unit_test_wireup_SOURCES = tests/unit/test_wireup.c
tests_unit_test_wireup_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_wireup_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_wireup_LDADD = $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_schedule
tests_unit_test_schedule_SOURCES = tests/unit/test_schedule.c
tests_unit_test_schedule_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_schedule_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_schedule_LDADD = $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_worker
tests_unit_test_worker_SOURCES = tests/unit/test_worker.c
tests_unit_test_worker_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_worker_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_worker_LDFLAGS = -Wl,--wrap=pthread_create
tests_unit_test_worker_LDADD = $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_pool
tests_unit_test_pool_SOURCES = tests/unit/test_pool.c
tests_unit_test_pool_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_pool_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_pool_LDADD = $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_checksum
tests_unit_test_checksum_SOURCES = tests/unit/test_checksum.c
tests_unit_test_checksum_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_checksum_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_checksum_LDADD = $(UNIT_INTERNAL)

check_LTLIBRARIES += tests/unit/noisy.la
tests_unit_noisy_la_SOURCES = tests/unit/noisy_backend.c tests/unit/noisy_backend.h
tests_unit_noisy_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_noisy_la_LDFLAGS = -module -avoid-version -rpath $(pkglibdir)

UNIT_TESTS += tests/unit/test_sideband
tests_unit_test_sideband_SOURCES = tests/unit/test_sideband.c
tests_unit_test_sideband_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_sideband_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_sideband_LDADD = $(UNIT_PUBLIC)

UNIT_TESTS += tests/unit/test_name_store
tests_unit_test_name_store_SOURCES = tests/unit/test_name_store.c
tests_unit_test_name_store_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_name_store_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_name_store_LDADD = src/liblaunch.la $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_open
tests_unit_test_open_SOURCES = tests/unit/test_open.c
tests_unit_test_open_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_open_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_open_LDADD = $(UNIT_PUBLIC)

# Backends for test_open. Without -rpath, libtool would make archives of them.
check_LTLIBRARIES += tests/unit/fake.la tests/unit/future.la tests/unit/past.la
tests_unit_fake_la_SOURCES = tests/unit/fake_backend.c
tests_unit_fake_la_CPPFLAGS = $(AM_CPPFLAGS) -DFAKE_AHEAD=0
tests_unit_fake_la_LDFLAGS = $(BACKEND_LDFLAGS) -rpath $(pkglibdir)
tests_unit_future_la_SOURCES = tests/unit/fake_backend.c
tests_unit_future_la_CPPFLAGS = $(AM_CPPFLAGS) -DFAKE_AHEAD=1
tests_unit_future_la_LDFLAGS = $(BACKEND_LDFLAGS) -rpath $(pkglibdir)
tests_unit_past_la_SOURCES = tests/unit/fake_backend.c
tests_unit_past_la_CPPFLAGS = $(AM_CPPFLAGS) -DFAKE_AHEAD=-1
tests_unit_past_la_LDFLAGS = $(BACKEND_LDFLAGS) -rpath $(pkglibdir)

UNIT_TESTS += tests/unit/test_fallback
tests_unit_test_fallback_SOURCES = tests/unit/test_fallback.c
tests_unit_test_fallback_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_fallback_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_fallback_LDADD = $(UNIT_INTERNAL)

check_LTLIBRARIES += tests/unit/shaky.la
tests_unit_shaky_la_SOURCES = tests/unit/shaky_backend.c tests/unit/shaky_backend.h
tests_unit_shaky_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_shaky_la_LDFLAGS = -module -avoid-version -rpath $(pkglibdir)

# The conformance suite. Each program runs its tests once for each backend in $(BACKENDS).

UNIT_TESTS += tests/unit/test_conformance_messages
tests_unit_test_conformance_messages_SOURCES = tests/unit/test_conformance_messages.c
tests_unit_test_conformance_messages_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_messages_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_messages_LDADD = $(UNIT_PUBLIC)

UNIT_TESTS += tests/unit/test_conformance_failures
tests_unit_test_conformance_failures_SOURCES = tests/unit/test_conformance_failures.c \
	tests/unit/cut.c tests/unit/cut.h
tests_unit_test_conformance_failures_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_failures_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_failures_LDADD = $(UNIT_PUBLIC) -ldl
tests_unit_test_conformance_failures_LDFLAGS = -export-dynamic
if WITH_VERBS
tests_unit_test_conformance_failures_CPPFLAGS += -DWITH_VERBS $(VERBS_CFLAGS)
endif

UNIT_TESTS += tests/unit/test_conformance_footprint
tests_unit_test_conformance_footprint_SOURCES = tests/unit/test_conformance_footprint.c
tests_unit_test_conformance_footprint_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_footprint_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_footprint_LDADD = $(UNIT_PUBLIC)

UNIT_TESTS += tests/unit/test_conformance_groups
tests_unit_test_conformance_groups_SOURCES = tests/unit/test_conformance_groups.c
tests_unit_test_conformance_groups_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_groups_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_groups_LDADD = $(UNIT_PUBLIC)

# Remote memory and its barriers.
check_LTLIBRARIES += tests/unit/libareas.la
tests_unit_libareas_la_SOURCES = \
	tests/unit/areas.c tests/unit/areas.h \
	tests/unit/party.c tests/unit/party.h
tests_unit_libareas_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_libareas_la_CFLAGS = $(UNIT_CFLAGS)

UNIT_TESTS += tests/unit/test_conformance_memory
tests_unit_test_conformance_memory_SOURCES = tests/unit/test_conformance_memory.c
tests_unit_test_conformance_memory_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_memory_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_memory_LDADD = tests/unit/libareas.la $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_conformance_memory_loss
tests_unit_test_conformance_memory_loss_SOURCES = tests/unit/test_conformance_memory_loss.c
tests_unit_test_conformance_memory_loss_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_memory_loss_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_memory_loss_LDADD = tests/unit/libareas.la $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_conformance_barriers
tests_unit_test_conformance_barriers_SOURCES = tests/unit/test_conformance_barriers.c
tests_unit_test_conformance_barriers_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_barriers_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_barriers_LDADD = tests/unit/libareas.la $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_conformance_watch
tests_unit_test_conformance_watch_SOURCES = tests/unit/test_conformance_watch.c
tests_unit_test_conformance_watch_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_watch_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_watch_LDADD = tests/unit/libareas.la $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_conformance_log
tests_unit_test_conformance_log_SOURCES = tests/unit/test_conformance_log.c \
	tests/unit/replicas.c tests/unit/replicas.h
tests_unit_test_conformance_log_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_conformance_log_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_conformance_log_LDADD = tests/unit/libareas.la $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_log_wire
tests_unit_test_log_wire_SOURCES = tests/unit/test_log_wire.c
tests_unit_test_log_wire_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_log_wire_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_log_wire_LDADD = $(UNIT_INTERNAL)

UNIT_TESTS += tests/unit/test_memory
tests_unit_test_memory_SOURCES = tests/unit/test_memory.c
tests_unit_test_memory_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_memory_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_memory_LDADD = tests/unit/libareas.la $(UNIT_INTERNAL)

check_LTLIBRARIES += tests/unit/manual.la
tests_unit_manual_la_SOURCES = tests/unit/manual_backend.c tests/unit/manual_backend.h
tests_unit_manual_la_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_manual_la_LDFLAGS = -module -avoid-version -rpath $(pkglibdir)
tests_unit_manual_la_LIBADD = $(EVENT_LIBS)

UNIT_TESTS += tests/unit/test_interfaces
tests_unit_test_interfaces_SOURCES = tests/unit/test_interfaces.c
tests_unit_test_interfaces_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_interfaces_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_interfaces_LDADD = src/libutil.la $(CMOCKA_LIBS)

# Each backend's own.
UNIT_TESTS += tests/unit/test_tcp
tests_unit_test_tcp_SOURCES = tests/unit/test_tcp.c
tests_unit_test_tcp_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_tcp_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_tcp_LDADD = $(UNIT_INTERNAL)

if WITH_VERBS
VERBS_INTERNAL = tests/unit/libharness.la plugins/verbs/libverbs.la src/libcore.la

UNIT_TESTS += tests/unit/test_verbs_addressing
tests_unit_test_verbs_addressing_SOURCES = tests/unit/test_verbs_addressing.c
tests_unit_test_verbs_addressing_CPPFLAGS = $(UNIT_CPPFLAGS) $(VERBS_CFLAGS)
tests_unit_test_verbs_addressing_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_verbs_addressing_LDADD = $(VERBS_INTERNAL)

GUEST_TESTS += tests/unit/test_verbs_setup
tests_unit_test_verbs_setup_SOURCES = tests/unit/test_verbs_setup.c \
	tests/unit/verbs_ends.c tests/unit/verbs_ends.h
tests_unit_test_verbs_setup_CPPFLAGS = $(UNIT_CPPFLAGS) $(VERBS_CFLAGS)
tests_unit_test_verbs_setup_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_verbs_setup_LDADD = $(VERBS_INTERNAL)

GUEST_TESTS += tests/unit/test_verbs_links
tests_unit_test_verbs_links_SOURCES = tests/unit/test_verbs_links.c \
	tests/unit/verbs_ends.c tests/unit/verbs_ends.h
tests_unit_test_verbs_links_CPPFLAGS = $(UNIT_CPPFLAGS) $(VERBS_CFLAGS)
tests_unit_test_verbs_links_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_verbs_links_LDADD = $(VERBS_INTERNAL)
endif

if WITH_UCX
UNIT_TESTS += tests/unit/test_ucx
tests_unit_test_ucx_SOURCES = tests/unit/test_ucx.c
tests_unit_test_ucx_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_ucx_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_ucx_LDADD = $(UNIT_PUBLIC)
endif

if WITH_OFI
UNIT_TESTS += tests/unit/test_ofi
tests_unit_test_ofi_SOURCES = tests/unit/test_ofi.c
tests_unit_test_ofi_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_ofi_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_ofi_LDADD = $(UNIT_PUBLIC)

UNIT_TESTS += tests/unit/test_ofi_providers
tests_unit_test_ofi_providers_SOURCES = tests/unit/test_ofi_providers.c
tests_unit_test_ofi_providers_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_test_ofi_providers_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_ofi_providers_LDADD = $(UNIT_PUBLIC) -ldl

check_LTLIBRARIES += tests/unit/providers/ofi.la
tests_unit_providers_ofi_la_SOURCES = tests/unit/providers/stand_in.c tests/unit/providers/stand_in.h
tests_unit_providers_ofi_la_CPPFLAGS = $(UNIT_CPPFLAGS) $(OFI_CFLAGS)
tests_unit_providers_ofi_la_CFLAGS = $(UNIT_CFLAGS)
tests_unit_providers_ofi_la_LDFLAGS = -module -avoid-version -rpath $(pkglibdir) -Wl,--wrap=library_load
tests_unit_providers_ofi_la_LIBADD = plugins/ofi/libofi.la src/libutil.la

UNIT_TESTS += tests/unit/test_ofi_packets
tests_unit_test_ofi_packets_SOURCES = tests/unit/test_ofi_packets.c plugins/ofi/packet.c
tests_unit_test_ofi_packets_CPPFLAGS = $(UNIT_CPPFLAGS) $(OFI_CFLAGS)
tests_unit_test_ofi_packets_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_ofi_packets_LDADD = $(CMOCKA_LIBS)
endif
endif

check_PROGRAMS = $(UNIT_TESTS) $(GUEST_TESTS)
TESTS = $(UNIT_TESTS)
# GCC 12's LeakSanitizer now and then misreads a loaded library's thread-local block, and crashes.
AM_TESTS_ENVIRONMENT = export ASAN_OPTIONS=intercept_tls_get_addr=0:$${ASAN_OPTIONS-};
