/*
 * How a node gets in at the head.
 *
 * A launcher may log all that it sends to the nodes, so it sends no secret: only a contact, with
 * the head's port and public key. Each node makes a key of its own, and has the launcher's own
 * authentication vouch for it. A connection to the head begins with one word, sealed to the head's
 * key, which carries both. The head answers an agent with the step's secret, under the node's key.
 * So a stranger cannot even be heard, and one who has read the contact still lacks a credential.
 */
#ifndef DCONN_JOB_AUTH_H
#define DCONN_JOB_AUTH_H

#include <dconn/dconn.h>

#include "net/socket.h"
#include "util/wire.h"

#define MAX_SEALED_WORD 16384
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
	uint64_t vouched_ms; /* when that was made, by clock_ms(); 0 if it never expires */
};

/* What a pass was shown with. It points into the buffer that it was opened in. */
struct word {
	const char *version; /* of dconn */
	struct auth auth;    /* less `head` */
	uint8_t type;        /* an enum sideband_type */
	struct reader body;
};

/* Lets a parked agent in again, at a hundredth of the cost of a word. Each count works once. */
struct return_slip {
	uint8_t node[4], count[4];
	uint8_t proof[16];
};

struct token contact_text(const struct contact *contact);
bool contact_parse(const char *text, struct contact *contact);

/* With a new node key, and no credential yet. */
struct auth auth_create(const struct contact *contact, struct in6_addr head_ip, dconn_node node);
/* What the credential vouches for. It binds the step, the node and the key, and reveals none. */
struct token auth_claim(const struct auth *auth);

/* Whether a new credential is due. A site may let them expire within seconds. */
bool auth_is_stale(const struct auth *auth);

void word_seal(const struct auth *auth, uint8_t type, struct bytes body, struct writer *sealed);
bool word_open(const struct key *public_key, const struct key *secret_key, struct bytes sealed,
	       uint8_t buffer[MAX_SEALED_WORD], struct word *word);

struct return_slip return_slip_of(const struct key *node_key, dconn_node node, uint32_t count);

void secret_wrap(const uint8_t secret[DCONN_SECRET_SIZE], const struct key *node_key,
		 struct writer *writer);
/* Success proves that the sender is the head: nobody else could open our word. */
bool secret_unwrap(uint8_t secret[DCONN_SECRET_SIZE], const struct key *node_key,
		   struct reader *reader);

#endif
