pkglib_LTLIBRARIES += plugins/tcp/tcp.la
plugins_tcp_tcp_la_SOURCES = \
	plugins/tcp/address.c plugins/tcp/address.h \
	plugins/tcp/dial.c plugins/tcp/dial.h \
	plugins/tcp/link.c \
	plugins/tcp/tcp.c plugins/tcp/tcp.h
plugins_tcp_tcp_la_LDFLAGS = $(BACKEND_LDFLAGS)
plugins_tcp_tcp_la_LIBADD = src/libutil.la
