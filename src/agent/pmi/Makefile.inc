src_dconn_agent_SOURCES += \
	src/agent/pmi/attributes.c \
	src/agent/pmi/barrier.c \
	src/agent/pmi/commands.c src/agent/pmi/commands.h \
	src/agent/pmi/facts.c \
	src/agent/pmi/group.c src/agent/pmi/group.h \
	src/agent/pmi/life.c \
	src/agent/pmi/mapping.c src/agent/pmi/mapping.h \
	src/agent/pmi/message.c src/agent/pmi/message.h \
	src/agent/pmi/names.c \
	src/agent/pmi/order.c src/agent/pmi/order.h \
	src/agent/pmi/pmi.h \
	src/agent/pmi/session.c src/agent/pmi/session.h \
	src/agent/pmi/space.c src/agent/pmi/space.h \
	src/agent/pmi/spawn.c \
	src/agent/pmi/store.c src/agent/pmi/store.h
