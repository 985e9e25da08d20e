# Each part may use those above it, and none below.

noinst_LTLIBRARIES += src/libutil.la
src_libutil_la_SOURCES = \
	src/util/backend_list.c src/util/backend_list.h \
	src/util/clock.h \
	src/util/lobby.c src/util/lobby.h \
	src/util/macros.h \
	src/util/net.c src/util/net.h \
	src/util/text.c src/util/text.h \
	src/util/thread.c src/util/thread.h \
	src/util/wire.c src/util/wire.h
src_libutil_la_LIBADD = $(EVENT_LIBS) $(SODIUM_LIBS)

# libdconn with its internals in reach, for the unit tests.
noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = \
	src/lib/collective.c src/lib/collective.h \
	src/lib/connect.c src/lib/connect.h \
	src/lib/flush.c src/lib/flush.h \
	src/lib/frame.c src/lib/frame.h \
	src/lib/gather.c src/lib/gather.h \
	src/lib/group.c src/lib/group.h \
	src/lib/instance.c src/lib/instance.h \
	src/lib/loader.c src/lib/loader.h \
	src/lib/notice.c src/lib/notice.h \
	src/lib/options.c src/lib/options.h \
	src/lib/peer.c src/lib/peer.h \
	src/lib/schedule.c src/lib/schedule.h \
	src/lib/status.c \
	src/lib/stream.c src/lib/stream.h \
	src/lib/upcalls.c src/lib/upcalls.h \
	src/lib/wireup.c src/lib/wireup.h
src_libcore_la_LIBADD = src/libutil.la $(EVENT_THREADS_LIBS) -ldl

lib_LTLIBRARIES = src/libdconn.la
src_libdconn_la_SOURCES =
src_libdconn_la_LIBADD = src/libcore.la
src_libdconn_la_LDFLAGS = -version-info 0:0:0 -export-symbols $(srcdir)/src/lib/libdconn.sym
EXTRA_src_libdconn_la_DEPENDENCIES = src/lib/libdconn.sym
EXTRA_DIST += src/lib/libdconn.sym
