# The end-to-end tests use the installed files, as root. TESTS_E2E=endings picks one file of them.
EXTRA_DIST += tests/e2e

if WITH_SLURM
E2E_FLAGS = -p '$(slurmplugindir)' -s '$(SLURM_SOURCE)'
endif

installcheck-local:
	PATH='$(bindir)':"$$PATH" PKG_CONFIG_PATH='$(pkgconfigdir)':"$$PKG_CONFIG_PATH" \
		$(srcdir)/tests/e2e/run $(E2E_FLAGS) $(TESTS_E2E)
