# Holds the manual to the code. "make settings-pages" rewrites the tables of the settings.
check_PROGRAMS += tests/manual/settings-page
tests_manual_settings_page_SOURCES = tests/manual/settings-page.c
tests_manual_settings_page_LDADD = src/libstep.la src/libutil.la
TESTS += tests/manual/pages
EXTRA_DIST += tests/manual/guides tests/manual/links tests/manual/pages

settings-pages: tests/manual/settings-page
	srcdir='$(srcdir)' $(srcdir)/tests/manual/pages --rewrite
.PHONY: settings-pages
