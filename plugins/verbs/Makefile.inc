if WITH_VERBS
# The backend with its internals in reach, for its tests.
noinst_LTLIBRARIES += plugins/verbs/libverbs.la
plugins_verbs_libverbs_la_SOURCES = \
	plugins/verbs/access.c plugins/verbs/access.h \
	plugins/verbs/inbox.c plugins/verbs/inbox.h \
	plugins/verbs/link.c plugins/verbs/link.h \
	plugins/verbs/manager.c plugins/verbs/manager.h \
	plugins/verbs/outbox.c plugins/verbs/outbox.h \
	plugins/verbs/packet.h \
	plugins/verbs/pool.c plugins/verbs/pool.h \
	plugins/verbs/progress.c plugins/verbs/progress.h \
	plugins/verbs/queue_pair.c plugins/verbs/queue_pair.h \
	plugins/verbs/transport.c plugins/verbs/transport.h \
	plugins/verbs/window.c plugins/verbs/window.h \
	plugins/verbs/work.c plugins/verbs/work.h \
	plugins/verbs/device/address.c plugins/verbs/device/address.h \
	plugins/verbs/device/device.c plugins/verbs/device/device.h \
	plugins/verbs/device/pinning.c plugins/verbs/device/pinning.h \
	plugins/verbs/device/port.c plugins/verbs/device/port.h \
	plugins/verbs/device/sysfs.c plugins/verbs/device/sysfs.h
plugins_verbs_libverbs_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
plugins_verbs_libverbs_la_LIBADD = $(VERBS_LIBS)

pkglib_LTLIBRARIES += plugins/verbs/verbs.la
plugins_verbs_verbs_la_SOURCES =
plugins_verbs_verbs_la_LDFLAGS = $(BACKEND_LDFLAGS)
plugins_verbs_verbs_la_LIBADD = plugins/verbs/libverbs.la src/libutil.la
endif
