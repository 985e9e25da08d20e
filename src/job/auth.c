#include "job/auth.h"

#include <assert.h>
#include <sodium.h>

#include "util/clock.h"
#include "util/text.h"

#define FRESH_MS 1000
#define KEY_DIGITS (2 * sizeof(struct key))

static_assert(sizeof(struct key) == crypto_box_PUBLICKEYBYTES, "key size");
static_assert(sizeof(struct key) == crypto_box_SECRETKEYBYTES, "key size");
static_assert(sizeof(struct key) == crypto_secretbox_KEYBYTES, "key size");

static struct token hex_of(const struct key *key)
{
	struct token token;

	sodium_bin2hex(token.text, sizeof(token.text), key->bytes, sizeof(key->bytes));
	return token;
}

struct token contact_text(const struct contact *contact)
{
	struct token token = hex_of(&contact->head_key);

	text_append(token.text, sizeof(token.text), ":%u", contact->port);
	return token;
}

bool contact_parse(const char *text, struct contact *contact)
{
	uint32_t port;

	if (strlen(text) <= KEY_DIGITS || text[KEY_DIGITS] != ':' ||
	    !text_to_number(text + KEY_DIGITS + 1, 1, UINT16_MAX, &port))
		return false;
	contact->port = (uint16_t)port;
	return sodium_hex2bin(contact->head_key.bytes, sizeof(contact->head_key.bytes), text,
			      KEY_DIGITS, NULL, NULL, NULL) == 0;
}

struct auth auth_create(const struct contact *contact, struct in6_addr head_ip, dconn_node node)
{
	struct auth auth = { { head_ip, contact->port }, contact->head_key, .node = node };

	randombytes_buf(auth.node_key.bytes, sizeof(auth.node_key.bytes));
	return auth;
}

struct token auth_claim(const struct auth *auth)
{
	uint8_t named[sizeof(auth->head_key) + sizeof(uint32_t)];
	struct key claim;

	store_u32(mempcpy(named, &auth->head_key, sizeof(auth->head_key)), auth->node);
	crypto_generichash(claim.bytes, sizeof(claim.bytes), named, sizeof(named),
			   auth->node_key.bytes, sizeof(auth->node_key.bytes));
	return hex_of(&claim);
}

bool auth_is_stale(const struct auth *auth)
{
	return auth->vouched_ms && clock_ms() - auth->vouched_ms >= FRESH_MS;
}

/* Every release keeps the fields before the body, so that the head can name one that differs. */
void word_seal(const struct auth *auth, uint8_t type, struct bytes body, struct writer *sealed)
{
	uint8_t box[MAX_SEALED_WORD];
	struct writer writer = { 0 };
	struct bytes plain;

	write_text(&writer, PACKAGE_VERSION);
	write_u32(&writer, auth->node);
	write_raw(&writer, &auth->node_key, sizeof(auth->node_key));
	write_bytes(&writer, auth->credential);
	write_u8(&writer, type);
	write_raw(&writer, body.data, body.size);
	plain = writer_bytes(&writer);
	sealed->failed |= !plain.data || plain.size + crypto_box_SEALBYTES > sizeof(box) ||
			  crypto_box_seal(box, plain.data, plain.size, auth->head_key.bytes) != 0;
	write_raw(sealed, box, plain.size + crypto_box_SEALBYTES);
	writer_free(&writer);
}

bool word_open(const struct key *public_key, const struct key *secret_key, struct bytes sealed,
	       uint8_t buffer[MAX_SEALED_WORD], struct word *word)
{
	struct reader reader;

	if (sealed.size > MAX_SEALED_WORD || sealed.size < crypto_box_SEALBYTES ||
	    crypto_box_seal_open(buffer, sealed.data, sealed.size, public_key->bytes,
				 secret_key->bytes) != 0)
		return false;
	reader = reader_of((struct bytes){ buffer, sealed.size - crypto_box_SEALBYTES });
	*word = (struct word){ .auth.head_key = *public_key };
	word->version = read_text(&reader);
	word->auth.node = read_u32(&reader);
	read_raw(&reader, &word->auth.node_key, sizeof(word->auth.node_key));
	word->auth.credential = read_bytes(&reader);
	word->type = read_u8(&reader);
	word->body = reader;
	return !reader.failed;
}

struct return_slip return_slip_of(const struct key *node_key, dconn_node node, uint32_t count)
{
	struct return_slip slip;

	store_u32(slip.node, node);
	store_u32(slip.count, count);
	crypto_generichash(slip.proof, sizeof(slip.proof), (const uint8_t *)&slip,
			   offsetof(struct return_slip, proof), node_key->bytes,
			   sizeof(node_key->bytes));
	return slip;
}

/* A node key wraps nothing but this one secret, so the nonce can be fixed. */
static const uint8_t nonce[crypto_secretbox_NONCEBYTES];

void secret_wrap(const uint8_t secret[DCONN_SECRET_SIZE], const struct key *node_key,
		 struct writer *writer)
{
	uint8_t box[DCONN_SECRET_SIZE + crypto_secretbox_MACBYTES];

	crypto_secretbox_easy(box, secret, DCONN_SECRET_SIZE, nonce, node_key->bytes);
	write_raw(writer, box, sizeof(box));
}

bool secret_unwrap(uint8_t secret[DCONN_SECRET_SIZE], const struct key *node_key,
		   struct reader *reader)
{
	uint8_t box[DCONN_SECRET_SIZE + crypto_secretbox_MACBYTES];

	read_raw(reader, box, sizeof(box));
	return crypto_secretbox_open_easy(secret, box, sizeof(box), nonce, node_key->bytes) == 0;
}
