/*
 * How a node and the head prove themselves to each other. Any thread.
 *
 * A launcher may log all that it sends to the nodes, so it sends no secret: only a contact, with
 * the head's port and public key. Each node makes a key of its own, and a credential for it by the
 * launcher's own authentication. A connection to the head begins with a hello, sealed to the head's
 * key, which carries both. The head's welcome has the step's secret, under the node's key. So a
 * stranger cannot even be heard, and one who has read the contact still lacks a credential.
 */
#ifndef DCONN_JOB_AUTH_H
#define DCONN_JOB_AUTH_H

#include <dconn/dconn.h>

#include "job/release.h"
#include "net/socket.h"
#include "util/wire.h"

#define MAX_HELLO 16384
#define MAX_CREDENTIAL 8192

struct key {
	uint8_t bytes[32];
};

struct contact {
	uint16_t port;
	struct key head_key; /* public */
};

/* A contact, or a claim. */
struct token {
	char text[80];
};

struct auth {
	struct endpoint head;
	struct key head_key;
	dconn_node node;
	struct key node_key; /* secret */
	struct bytes credential;
	uint64_t issued_ms; /* when that was made, by clock_ms(); 0 if it never expires */
};

/* Who dials. The two share their node's key, and have a session each. */
enum role {
	ROLE_AGENT,
	ROLE_MONITOR,
	ROLES,
};

/* It points into the buffer that it was opened in. */
struct hello {
	struct release release;
	struct auth auth; /* less `head` */
	enum role role;
	uint64_t number; /* it rises with each hello, so that a copy gets nobody in */
};

struct welcome {
	uint8_t secret[DCONN_SECRET_SIZE];
	uint8_t goes_on; /* without the ranks and nodes that it loses */
};

/* With it the head has the dialler of one connection dial again. Nobody else can know it. */
struct wake_token {
	uint8_t bytes[16];
};

struct token contact_text(const struct contact *contact);
bool contact_parse(const char *text, struct contact *contact);

/* With a new node key, and no credential yet. */
struct auth auth_create(const struct contact *contact, struct in6_addr head_ip, dconn_node node);
/* What a credential is made for. It binds the step, the node and the key, and reveals none. */
struct token auth_claim(const struct auth *auth);

/* Whether a new credential is due. A site may let them expire within seconds. */
bool auth_is_stale(const struct auth *auth);

void hello_seal(const struct auth *auth, enum role role, uint64_t number, struct writer *sealed);
/* `buffer` is as large as `sealed`. */
bool hello_open(struct hello *hello, const struct key *public_key, const struct key *secret_key,
		struct bytes sealed, uint8_t *buffer);

struct wake_token wake_token_of(const struct auth *auth, enum role role, uint64_t hello_number);

void welcome_seal(const struct welcome *welcome, const struct hello *hello, struct writer *sealed);
/* Success proves that the sender is the head: nobody else could open this very hello. */
bool welcome_open(struct welcome *welcome, const struct auth *auth, enum role role, uint64_t number,
		  struct bytes sealed);

#endif
