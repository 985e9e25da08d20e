# The deterministic simulators: the product's own objects, on a simulated system and network.
if WITH_TESTS
SIM_SYSTEM = \
	tests/sim/agenda.c tests/sim/agenda.h \
	tests/sim/arena.c tests/sim/arena.h \
	tests/sim/network/backend.c tests/sim/network/backend.h \
	tests/sim/network/costs.c tests/sim/network/costs.h \
	tests/sim/network/cut.c tests/sim/network/cut.h \
	tests/sim/network/delay.c tests/sim/network/delay.h \
	tests/sim/network/describe.c tests/sim/network/describe.h \
	tests/sim/network/link.c tests/sim/network/link.h \
	tests/sim/network/medium.h \
	tests/sim/network/packet.c tests/sim/network/packet.h \
	tests/sim/network/window.c tests/sim/network/window.h \
	tests/sim/random.c tests/sim/random.h \
	tests/sim/record.c tests/sim/record.h \
	tests/sim/scene.c tests/sim/scene.h \
	tests/sim/system/fiber.c tests/sim/system/fiber.h \
	tests/sim/system/loop.c tests/sim/system/loop.h \
	tests/sim/system/posix.c \
	tests/sim/system/replace.h \
	tests/sim/system/thread.c tests/sim/system/thread.h
# All that the product asks of the world outside. Each name has a REPLACE() in the sources above.
SIM_WRAPS = \
	-Wl,--wrap=event_base_new,--wrap=event_base_free \
	-Wl,--wrap=event_base_loop,--wrap=event_base_loopbreak \
	-Wl,--wrap=event_new,--wrap=event_free,--wrap=event_add,--wrap=event_active \
	-Wl,--wrap=event_del,--wrap=event_del_noblock,--wrap=event_pending,--wrap=event_base_once \
	-Wl,--wrap=pthread_create,--wrap=pthread_setname_np,--wrap=pthread_join \
	-Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock \
	-Wl,--wrap=pthread_cond_wait,--wrap=pthread_cond_timedwait \
	-Wl,--wrap=pthread_cond_signal,--wrap=pthread_cond_broadcast \
	-Wl,--wrap=instance_is_progress_thread,--wrap=clock_gettime,--wrap=randombytes_buf \
	-Wl,--wrap=access,--wrap=dlopen,--wrap=dlsym,--wrap=dlclose,--wrap=dlerror

# libdconn.
UNIT_TESTS += tests/sim/simulate
tests_sim_simulate_SOURCES = $(SIM_SYSTEM) \
	tests/sim/faults.c tests/sim/faults.h \
	tests/sim/launcher.c tests/sim/launcher.h \
	tests/sim/main.c \
	tests/sim/network/sideband.c tests/sim/network/sideband.h \
	tests/sim/node.c tests/sim/node.h \
	tests/sim/run.c tests/sim/run.h \
	tests/sim/scale.c tests/sim/scale.h \
	tests/sim/workloads/barriers.c \
	tests/sim/workloads/exchanges.c \
	tests/sim/workloads/groups.c \
	tests/sim/workloads/log.c \
	tests/sim/workloads/memory.c \
	tests/sim/workloads/messages.c \
	tests/sim/workloads/watch.c \
	tests/sim/workloads/workload.c tests/sim/workloads/workload.h
tests_sim_simulate_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests/sim
tests_sim_simulate_LDADD = src/libcore.la
tests_sim_simulate_LDFLAGS = $(SIM_WRAPS)

# A whole step: its head, agents and monitors.
UNIT_TESTS += tests/sim/simulate-step
tests_sim_simulate_step_SOURCES = $(SIM_SYSTEM) \
	tests/sim/step/agent_host.c tests/sim/step/agent_host.h \
	tests/sim/step/calls.c tests/sim/step/calls.h \
	tests/sim/step/cluster.c tests/sim/step/cluster.h \
	tests/sim/step/counts.c tests/sim/step/counts.h \
	tests/sim/step/echo.c tests/sim/step/echo.h \
	tests/sim/step/injector.c tests/sim/step/injector.h \
	tests/sim/step/launcher.c tests/sim/step/launcher.h \
	tests/sim/step/main.c \
	tests/sim/step/monitor.c tests/sim/step/monitor.h \
	tests/sim/step/oracle.c tests/sim/step/oracle.h \
	tests/sim/step/process.c tests/sim/step/process.h \
	tests/sim/step/ranks.c tests/sim/step/ranks.h \
	tests/sim/step/script.c tests/sim/step/script.h \
	tests/sim/step/tcp.c tests/sim/step/tcp.h
tests_sim_simulate_step_CPPFLAGS = $(tests_sim_simulate_CPPFLAGS)
tests_sim_simulate_step_LDADD = src/libagent.la src/libbackend_options.la src/liblaunch.la \
	src/libcore.la $(PMIX_LIBS)
tests_sim_simulate_step_LDFLAGS = $(SIM_WRAPS) -Wl,--wrap=say,--wrap=errmgr_handle
endif
