if WITH_SLURM
slurmplugin_LTLIBRARIES = plugins/slurm/mpi_pmix_dconn.la
plugins_slurm_mpi_pmix_dconn_la_SOURCES = \
	plugins/slurm/client.c \
	plugins/slurm/compat/auth_guard.c plugins/slurm/compat/auth_guard.h \
	plugins/slurm/compat/releases.h \
	plugins/slurm/compat/srun_options.c plugins/slurm/compat/srun_options.h \
	plugins/slurm/compat/srun_output.c plugins/slurm/compat/srun_output.h \
	plugins/slurm/compat/step_end.h \
	plugins/slurm/compat/task_status.h \
	plugins/slurm/compat/time_limit.c plugins/slurm/compat/time_limit.h \
	plugins/slurm/conf.c \
	plugins/slurm/job_steps.c plugins/slurm/job_steps.h \
	plugins/slurm/logging.c plugins/slurm/logging.h \
	plugins/slurm/multi_prog.c plugins/slurm/multi_prog.h \
	plugins/slurm/node_address.c plugins/slurm/node_address.h \
	plugins/slurm/placement.c plugins/slurm/placement.h \
	plugins/slurm/plugin.c plugins/slurm/plugin.h \
	plugins/slurm/headers/config.h plugins/slurm/headers/slurm/slurm_version.h \
	plugins/slurm/slots.c plugins/slurm/slots.h \
	plugins/slurm/spawn_options.c plugins/slurm/spawn_options.h \
	plugins/slurm/spawn_step.c plugins/slurm/spawn_step.h \
	plugins/slurm/stepd.c \
	plugins/slurm/universe.c plugins/slurm/universe.h \
	plugins/slurm/credential.c plugins/slurm/credential.h
SLURM_CPPFLAGS = -DDCONN_SLURM_VERSION=$(SLURM_VERSION_NUMBER) \
	-I$(srcdir)/plugins/slurm/headers -isystem $(SLURM_SOURCE)
plugins_slurm_mpi_pmix_dconn_la_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
# Slurm's symbols come from the program that loads it. Ours must not meet them.
plugins_slurm_mpi_pmix_dconn_la_LDFLAGS = -module -avoid-version \
	-export-symbols-regex '^(mpi_p_.*|plugin_(name|type|id|version)|init|fini)$$'
plugins_slurm_mpi_pmix_dconn_la_LIBADD = src/liblaunch.la
endif
