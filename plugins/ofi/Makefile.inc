if WITH_OFI
# The backend as an archive, which a test links with stand-ins for providers.
noinst_LTLIBRARIES += plugins/ofi/libofi.la
plugins_ofi_libofi_la_SOURCES = \
	plugins/ofi/address.c plugins/ofi/address.h \
	plugins/ofi/audit.c \
	plugins/ofi/defaults.c plugins/ofi/defaults.h \
	plugins/ofi/fabric.c plugins/ofi/fabric.h \
	plugins/ofi/inbox.c \
	plugins/ofi/knock.c plugins/ofi/knock.h \
	plugins/ofi/library.c plugins/ofi/library.h \
	plugins/ofi/link.c plugins/ofi/link.h \
	plugins/ofi/outbox.c \
	plugins/ofi/packet.c plugins/ofi/packet.h \
	plugins/ofi/progress.c \
	plugins/ofi/provider.c plugins/ofi/provider.h \
	plugins/ofi/signals.c plugins/ofi/signals.h \
	plugins/ofi/slots.c plugins/ofi/slots.h \
	plugins/ofi/stall.c \
	plugins/ofi/transfer.c \
	plugins/ofi/transport.c plugins/ofi/transport.h \
	plugins/ofi/window.c
plugins_ofi_libofi_la_CPPFLAGS = $(AM_CPPFLAGS) $(OFI_CFLAGS)
# Not libfabric itself: see library.h.
plugins_ofi_libofi_la_LIBADD = -ldl

pkglib_LTLIBRARIES += plugins/ofi/ofi.la
plugins_ofi_ofi_la_SOURCES =
plugins_ofi_ofi_la_LDFLAGS = $(BACKEND_LDFLAGS)
plugins_ofi_ofi_la_LIBADD = plugins/ofi/libofi.la src/libutil.la
endif
