# The yardsticks of the benchmarks. "make check" builds them, and does not run them.
BARE_COMMON = tests/bench/bare.c tests/bench/bare.h

check_PROGRAMS += tests/bench/bare-tcp
tests_bench_bare_tcp_SOURCES = tests/bench/bare-tcp.c $(BARE_COMMON)

if WITH_UCX
check_PROGRAMS += tests/bench/bare-ucx
tests_bench_bare_ucx_SOURCES = tests/bench/bare-ucx.c $(BARE_COMMON)
tests_bench_bare_ucx_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
tests_bench_bare_ucx_LDADD = $(UCX_LIBS)
endif

if WITH_OFI
check_PROGRAMS += tests/bench/bare-ofi
tests_bench_bare_ofi_SOURCES = tests/bench/bare-ofi.c $(BARE_COMMON)
tests_bench_bare_ofi_CPPFLAGS = $(AM_CPPFLAGS) $(OFI_CFLAGS)
tests_bench_bare_ofi_LDADD = $(OFI_LIBS)
endif

check_PROGRAMS += tests/bench/one-node
tests_bench_one_node_SOURCES = tests/bench/one-node.c
tests_bench_one_node_LDADD = src/liblaunch.la

check_PROGRAMS += tests/bench/bare-server
tests_bench_bare_server_SOURCES = tests/bench/bare-server.c
tests_bench_bare_server_LDADD = src/libcore.la $(PMIX_LIBS)
