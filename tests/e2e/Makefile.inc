# The end-to-end tests use the installed files, as root. TESTS_E2E=endings picks one file of them.
# CONDA_DIR is the folder that contrib/conda-packages made, for the tests that need it.
# Any other user, as in "make distcheck", gets dconn check on two simulated nodes.
EXTRA_DIST += tests/e2e

# That takes the whole folder, with what "make check" has built from the probes.
dist-hook:
	cd '$(distdir)/tests/e2e/probes' && rm -rf *.o .deps .dirstamp

if WITH_SLURM
E2E_FLAGS = -p '$(slurmplugindir)' -s '$(SLURM_SOURCE)'
endif

installcheck-local: tests/bench/one-node$(EXEEXT)
	export PATH='$(bindir)':"$$PATH" PKG_CONFIG_PATH='$(pkgconfigdir)':"$$PKG_CONFIG_PATH"; \
	conda='$(CONDA_DIR)'; \
	if test "$$(id -u)" = 0; then \
		$(srcdir)/tests/e2e/run $(E2E_FLAGS) $${conda:+-c "$$conda"} -o tests/bench/one-node \
			$(TESTS_E2E); \
	else \
		echo 'The end-to-end tests need root, and were not run.'; \
		dconn run -N 2 dconn check; \
	fi
