if WITH_VERBS
# The backend with its internals in reach, for its tests.
noinst_LTLIBRARIES += plugins/verbs/libverbs.la
plugins_verbs_libverbs_la_SOURCES = \
	plugins/verbs/access.c plugins/verbs/access.h \
	plugins/verbs/address.c plugins/verbs/address.h \
	plugins/verbs/device.c plugins/verbs/device.h \
	plugins/verbs/inbox.c plugins/verbs/inbox.h \
	plugins/verbs/link.c plugins/verbs/link.h \
	plugins/verbs/manager.c plugins/verbs/manager.h \
	plugins/verbs/outbox.c plugins/verbs/outbox.h \
	plugins/verbs/packet.h \
	plugins/verbs/pinning.c plugins/verbs/pinning.h \
	plugins/verbs/pool.c plugins/verbs/pool.h \
	plugins/verbs/port.c plugins/verbs/port.h \
	plugins/verbs/progress.c plugins/verbs/progress.h \
	plugins/verbs/queue_pair.c plugins/verbs/queue_pair.h \
	plugins/verbs/sysfs.c plugins/verbs/sysfs.h \
	plugins/verbs/transport.c plugins/verbs/transport.h \
	plugins/verbs/window.c plugins/verbs/window.h \
	plugins/verbs/work.c plugins/verbs/work.h
plugins_verbs_libverbs_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
plugins_verbs_libverbs_la_LIBADD = $(VERBS_LIBS)

pkglib_LTLIBRARIES += plugins/verbs/verbs.la
plugins_verbs_verbs_la_SOURCES =
plugins_verbs_verbs_la_LDFLAGS = $(BACKEND_LDFLAGS)
plugins_verbs_verbs_la_LIBADD = plugins/verbs/libverbs.la src/libutil.la
endif
