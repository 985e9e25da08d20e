if WITH_OFI
# The backend as an archive, which a test links with stand-ins for providers.
noinst_LTLIBRARIES += plugins/ofi/libofi.la
plugins_ofi_libofi_la_SOURCES = \
	plugins/ofi/audit.c \
	plugins/ofi/inbox.c \
	plugins/ofi/link.c plugins/ofi/link.h \
	plugins/ofi/outbox.c \
	plugins/ofi/packet.c plugins/ofi/packet.h \
	plugins/ofi/progress.c \
	plugins/ofi/slots.c plugins/ofi/slots.h \
	plugins/ofi/stall.c \
	plugins/ofi/transfer.c \
	plugins/ofi/transport.c plugins/ofi/transport.h \
	plugins/ofi/window.c \
	plugins/ofi/fabric/address.c plugins/ofi/fabric/address.h \
	plugins/ofi/fabric/defaults.c plugins/ofi/fabric/defaults.h \
	plugins/ofi/fabric/fabric.c plugins/ofi/fabric/fabric.h \
	plugins/ofi/fabric/library.c plugins/ofi/fabric/library.h \
	plugins/ofi/fabric/probe.c plugins/ofi/fabric/probe.h \
	plugins/ofi/fabric/provider.c plugins/ofi/fabric/provider.h \
	plugins/ofi/fabric/signals.c plugins/ofi/fabric/signals.h
plugins_ofi_libofi_la_CPPFLAGS = $(AM_CPPFLAGS) $(OFI_CFLAGS)
# Not libfabric itself: see fabric/library.h.
plugins_ofi_libofi_la_LIBADD = -ldl

pkglib_LTLIBRARIES += plugins/ofi/ofi.la
plugins_ofi_ofi_la_SOURCES =
plugins_ofi_ofi_la_LDFLAGS = $(BACKEND_LDFLAGS)
plugins_ofi_ofi_la_LIBADD = plugins/ofi/libofi.la src/libutil.la
endif
