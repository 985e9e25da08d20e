# libdconn with its internals in reach, for the unit tests.
noinst_LTLIBRARIES += src/libcore.la
src_libcore_la_SOURCES = \
	src/lib/flush.c src/lib/flush.h \
	src/lib/hooks.c src/lib/hooks.h \
	src/lib/open.c \
	src/lib/backend/loader.c src/lib/backend/loader.h \
	src/lib/backend/relay.c src/lib/backend/relay.h \
	src/lib/backend/route.c src/lib/backend/route.h \
	src/lib/backend/score.c src/lib/backend/score.h \
	src/lib/coll/barrier.c src/lib/coll/barrier.h \
	src/lib/coll/barrier_wait.c \
	src/lib/coll/collective.c src/lib/coll/collective.h \
	src/lib/coll/exchange.c src/lib/coll/exchange.h \
	src/lib/coll/gather.c src/lib/coll/gather.h \
	src/lib/coll/group.c src/lib/coll/group.h \
	src/lib/coll/schedule.c src/lib/coll/schedule.h \
	src/lib/core/checksum.c src/lib/core/checksum.h \
	src/lib/core/frame.c src/lib/core/frame.h \
	src/lib/core/instance.c src/lib/core/instance.h \
	src/lib/core/members.c src/lib/core/members.h \
	src/lib/core/options.c src/lib/core/options.h \
	src/lib/core/status.c src/lib/core/status.h \
	src/lib/heartbeat/heartbeat.c src/lib/heartbeat/heartbeat.h \
	src/lib/heartbeat/lease.c src/lib/heartbeat/lease.h \
	src/lib/heartbeat/poller.c src/lib/heartbeat/poller.h \
	src/lib/heartbeat/watch.c src/lib/heartbeat/watch.h \
	src/lib/peer/buffer.c \
	src/lib/peer/offload.c src/lib/peer/offload.h \
	src/lib/peer/peer.c src/lib/peer/peer.h \
	src/lib/peer/send.c src/lib/peer/send.h \
	src/lib/peer/stream.c src/lib/peer/stream.h \
	src/lib/pool/pool.c src/lib/pool/pool.h \
	src/lib/progress/bypass.c src/lib/progress/bypass.h \
	src/lib/progress/commands.c src/lib/progress/commands.h \
	src/lib/progress/connect.c src/lib/progress/connect.h \
	src/lib/progress/control_queue.c src/lib/progress/control_queue.h \
	src/lib/progress/fallback.c src/lib/progress/fallback.h \
	src/lib/progress/outage.c src/lib/progress/outage.h \
	src/lib/progress/receive.c src/lib/progress/receive.h \
	src/lib/progress/silence.c src/lib/progress/silence.h \
	src/lib/progress/upcalls.c src/lib/progress/upcalls.h \
	src/lib/replog/batch.c src/lib/replog/batch.h \
	src/lib/replog/candidate.c src/lib/replog/candidate.h \
	src/lib/replog/election.c src/lib/replog/election.h \
	src/lib/replog/follower.c src/lib/replog/follower.h \
	src/lib/replog/leader.c src/lib/replog/leader.h \
	src/lib/replog/log.c \
	src/lib/replog/logs.c src/lib/replog/logs.h \
	src/lib/replog/message.c src/lib/replog/message.h \
	src/lib/replog/notify.c src/lib/replog/notify.h \
	src/lib/replog/state.h \
	src/lib/replog/store.c src/lib/replog/store.h \
	src/lib/rma/access.c src/lib/rma/access.h \
	src/lib/rma/counter.c src/lib/rma/counter.h \
	src/lib/rma/memory.c src/lib/rma/memory.h \
	src/lib/rma/native.c src/lib/rma/native.h \
	src/lib/rma/permission.c src/lib/rma/permission.h \
	src/lib/rma/region.c src/lib/rma/region.h \
	src/lib/rma/registration.c src/lib/rma/registration.h \
	src/lib/rma/remote.c src/lib/rma/remote.h \
	src/lib/rma/serve.c src/lib/rma/serve.h \
	src/lib/rma/state.h \
	src/lib/rma/trailer.c src/lib/rma/trailer.h \
	src/lib/rma/transfer.c src/lib/rma/transfer.h \
	src/lib/wireup/control.c src/lib/wireup/control.h \
	src/lib/wireup/wireup.c src/lib/wireup/wireup.h
src_libcore_la_LIBADD = src/libutil.la $(EVENT_THREADS_LIBS) $(ISAL_LIBS) -ldl

lib_LTLIBRARIES = src/libdconn.la
src_libdconn_la_SOURCES =
src_libdconn_la_LIBADD = src/libcore.la
src_libdconn_la_LDFLAGS = -version-info 2:0:2 -export-symbols $(srcdir)/src/lib/libdconn.sym
EXTRA_src_libdconn_la_DEPENDENCIES = src/lib/libdconn.sym
EXTRA_DIST += src/lib/libdconn.sym
