# libdconn with its internals in reach, for the unit tests.
noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = \
	src/lib/buffer.c \
	src/lib/barrier.c src/lib/barrier.h src/lib/barrier_wait.c \
	src/lib/checksum.c src/lib/checksum.h \
	src/lib/collective.c src/lib/collective.h \
	src/lib/connect.c src/lib/connect.h \
	src/lib/fallback.c src/lib/fallback.h \
	src/lib/flush.c src/lib/flush.h \
	src/lib/frame.c src/lib/frame.h \
	src/lib/gather.c src/lib/gather.h \
	src/lib/group.c src/lib/group.h \
	src/lib/instance.c src/lib/instance.h \
	src/lib/loader.c src/lib/loader.h \
	src/lib/log.h \
	src/lib/log/batch.c src/lib/log/batch.h \
	src/lib/log/election.c src/lib/log/election.h \
	src/lib/log/follower.c src/lib/log/follower.h \
	src/lib/log/leader.c src/lib/log/leader.h \
	src/lib/log/log.c src/lib/log/logs.c src/lib/log/state.h \
	src/lib/log/memo.c src/lib/log/memo.h \
	src/lib/log/news.c src/lib/log/news.h \
	src/lib/log/store.c src/lib/log/store.h \
	src/lib/members.c src/lib/members.h \
	src/lib/memory.h \
	src/lib/memory/access.c src/lib/memory/access.h \
	src/lib/memory/counter.c src/lib/memory/counter.h \
	src/lib/memory/memory.c src/lib/memory/state.h \
	src/lib/memory/native.c src/lib/memory/native.h \
	src/lib/memory/note.c src/lib/memory/note.h \
	src/lib/memory/permit.c src/lib/memory/permit.h \
	src/lib/memory/region.c src/lib/memory/region.h \
	src/lib/memory/serve.c src/lib/memory/serve.h \
	src/lib/memory/transfer.c src/lib/memory/transfer.h \
	src/lib/notice.c src/lib/notice.h \
	src/lib/offload.c src/lib/offload.h \
	src/lib/options.c src/lib/options.h \
	src/lib/peer.c src/lib/peer.h \
	src/lib/pool.c src/lib/pool.h \
	src/lib/receive.c src/lib/receive.h \
	src/lib/relay.c src/lib/relay.h \
	src/lib/route.c src/lib/route.h \
	src/lib/schedule.c src/lib/schedule.h \
	src/lib/score.c src/lib/score.h \
	src/lib/send.c \
	src/lib/silence.c src/lib/silence.h \
	src/lib/status.c src/lib/status.h \
	src/lib/stream.c src/lib/stream.h \
	src/lib/upcalls.c src/lib/upcalls.h \
	src/lib/watch.h \
	src/lib/watch/beacon.c src/lib/watch/beacon.h \
	src/lib/watch/gauge.c src/lib/watch/gauge.h \
	src/lib/watch/lease.c src/lib/watch/lease.h \
	src/lib/watch/watch.c \
	src/lib/wireup.c src/lib/wireup.h
src_libcore_la_LIBADD = src/libutil.la $(EVENT_THREADS_LIBS) $(ISAL_LIBS) -ldl

lib_LTLIBRARIES = src/libdconn.la
src_libdconn_la_SOURCES =
src_libdconn_la_LIBADD = src/libcore.la
src_libdconn_la_LDFLAGS = -version-info 2:0:2 -export-symbols $(srcdir)/src/lib/libdconn.sym
EXTRA_src_libdconn_la_DEPENDENCIES = src/lib/libdconn.sym
EXTRA_DIST += src/lib/libdconn.sym
