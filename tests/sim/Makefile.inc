# The deterministic simulator: the library's own objects, on a simulated system and network.
if WITH_TESTS
UNIT_TESTS += tests/sim/simulate
tests_sim_simulate_SOURCES = \
	tests/sim/agenda.c tests/sim/agenda.h \
	tests/sim/arena.c tests/sim/arena.h \
	tests/sim/faults.c tests/sim/faults.h \
	tests/sim/launcher.c tests/sim/launcher.h \
	tests/sim/main.c \
	tests/sim/network/backend.c tests/sim/network/backend.h \
	tests/sim/network/costs.c tests/sim/network/costs.h \
	tests/sim/network/cut.c tests/sim/network/cut.h \
	tests/sim/network/delay.c tests/sim/network/delay.h \
	tests/sim/network/describe.c tests/sim/network/describe.h \
	tests/sim/network/link.c tests/sim/network/link.h \
	tests/sim/network/medium.h \
	tests/sim/network/packet.c tests/sim/network/packet.h \
	tests/sim/network/sideband.c tests/sim/network/sideband.h \
	tests/sim/network/window.c tests/sim/network/window.h \
	tests/sim/node.c tests/sim/node.h \
	tests/sim/random.c tests/sim/random.h \
	tests/sim/record.c tests/sim/record.h \
	tests/sim/run.c tests/sim/run.h \
	tests/sim/scale.c tests/sim/scale.h \
	tests/sim/scene.c tests/sim/scene.h \
	tests/sim/system/fiber.c tests/sim/system/fiber.h \
	tests/sim/system/loop.c tests/sim/system/loop.h \
	tests/sim/system/posix.c \
	tests/sim/system/replace.h \
	tests/sim/system/thread.c tests/sim/system/thread.h \
	tests/sim/workloads/barriers.c \
	tests/sim/workloads/groups.c \
	tests/sim/workloads/log.c \
	tests/sim/workloads/memory.c \
	tests/sim/workloads/messages.c \
	tests/sim/workloads/watch.c \
	tests/sim/workloads/workload.c tests/sim/workloads/workload.h
tests_sim_simulate_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests/sim
tests_sim_simulate_LDADD = src/libcore.la
# All that the library asks of the world outside. Each name has a REPLACE() in the sources above.
tests_sim_simulate_LDFLAGS = \
	-Wl,--wrap=event_base_new,--wrap=event_base_free \
	-Wl,--wrap=event_base_loop,--wrap=event_base_loopbreak \
	-Wl,--wrap=event_new,--wrap=event_free,--wrap=event_add,--wrap=event_active \
	-Wl,--wrap=event_del,--wrap=event_del_noblock \
	-Wl,--wrap=pthread_create,--wrap=pthread_setname_np,--wrap=pthread_join \
	-Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock \
	-Wl,--wrap=pthread_cond_wait,--wrap=pthread_cond_timedwait \
	-Wl,--wrap=pthread_cond_signal,--wrap=pthread_cond_broadcast \
	-Wl,--wrap=instance_is_progress_thread,--wrap=clock_gettime,--wrap=randombytes_buf \
	-Wl,--wrap=access,--wrap=dlopen,--wrap=dlsym,--wrap=dlclose,--wrap=dlerror
endif
