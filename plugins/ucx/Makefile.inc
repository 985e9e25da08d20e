if WITH_UCX
pkglib_LTLIBRARIES += plugins/ucx/ucx.la
plugins_ucx_ucx_la_SOURCES = \
	plugins/ucx/context.c plugins/ucx/context.h \
	plugins/ucx/devices.c plugins/ucx/devices.h \
	plugins/ucx/inbox.c \
	plugins/ucx/link.c plugins/ucx/link.h \
	plugins/ucx/log.c plugins/ucx/log.h \
	plugins/ucx/operation.c \
	plugins/ucx/progress.c \
	plugins/ucx/transport.c plugins/ucx/transport.h \
	plugins/ucx/window.c
plugins_ucx_ucx_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
# UCX's headers use the keyword asm.
plugins_ucx_ucx_la_CFLAGS = $(AM_CFLAGS) -std=gnu11
plugins_ucx_ucx_la_LDFLAGS = $(BACKEND_LDFLAGS)
plugins_ucx_ucx_la_LIBADD = src/libutil.la $(UCX_LIBS) $(EVENT_LIBS)
endif
