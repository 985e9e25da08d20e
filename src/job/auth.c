#include "job/auth.h"

#include <assert.h>
#include <sodium.h>

#include "config/limits.h"
#include "util/clock.h"
#include "util/text.h"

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
	return auth->issued_ms && clock_ms() - auth->issued_ms >= LIMIT_CREDENTIAL_MS;
}

/* Every release keeps these fields, and adds any others behind them. */
void hello_seal(const struct auth *auth, enum role role, uint64_t number, struct writer *sealed)
{
	uint8_t box[MAX_HELLO];
	struct writer writer = { 0 };
	struct bytes plain;

	release_write(&own_release, &writer);
	write_u32(&writer, auth->node);
	write_raw(&writer, &auth->node_key, sizeof(auth->node_key));
	write_bytes(&writer, auth->credential);
	write_u32(&writer, role);
	write_u64(&writer, number);
	plain = writer_bytes(&writer);
	if (plain.data && plain.size + crypto_box_SEALBYTES <= sizeof(box) &&
	    crypto_box_seal(box, plain.data, plain.size, auth->head_key.bytes) == 0)
		write_raw(sealed, box, plain.size + crypto_box_SEALBYTES); /* else it is refused */
	writer_free(&writer);
}

bool hello_open(struct hello *hello, const struct key *public_key, const struct key *secret_key,
		struct bytes sealed, uint8_t *buffer)
{
	struct reader reader;

	if (sealed.size > MAX_HELLO || sealed.size < crypto_box_SEALBYTES ||
	    crypto_box_seal_open(buffer, sealed.data, sealed.size, public_key->bytes,
				 secret_key->bytes) != 0)
		return false;
	reader = reader_of((struct bytes){ buffer, sealed.size - crypto_box_SEALBYTES });
	*hello = (struct hello){ .release = release_read(&reader), .auth.head_key = *public_key };
	hello->auth.node = read_u32(&reader);
	read_raw(&reader, &hello->auth.node_key, sizeof(hello->auth.node_key));
	hello->auth.credential = read_bytes(&reader);
	hello->role = read_below(&reader, ROLES);
	hello->number = read_u64(&reader);
	return !reader.failed;
}

struct nonce {
	uint8_t bytes[crypto_secretbox_NONCEBYTES];
};

static struct nonce nonce_of(enum role role, uint64_t number)
{
	struct nonce nonce = { { (uint8_t)role } };

	store_u64(nonce.bytes + 1, number);
	return nonce;
}

struct wake_token wake_token_of(const struct auth *auth, enum role role, uint64_t hello_number)
{
	struct wake_token token;

	crypto_generichash(token.bytes, sizeof(token.bytes), nonce_of(role, hello_number).bytes,
			   sizeof(struct nonce), auth->node_key.bytes,
			   sizeof(auth->node_key.bytes));
	return token;
}

void welcome_seal(const struct welcome *welcome, const struct hello *hello, struct writer *sealed)
{
	uint8_t box[sizeof(*welcome) + crypto_secretbox_MACBYTES];

	crypto_secretbox_easy(box, (const uint8_t *)welcome, sizeof(*welcome),
			      nonce_of(hello->role, hello->number).bytes,
			      hello->auth.node_key.bytes);
	write_raw(sealed, box, sizeof(box));
}

bool welcome_open(struct welcome *welcome, const struct auth *auth, enum role role, uint64_t number,
		  struct bytes sealed)
{
	return sealed.size == sizeof(*welcome) + crypto_secretbox_MACBYTES &&
	       crypto_secretbox_open_easy((uint8_t *)welcome, sealed.data, sealed.size,
					  nonce_of(role, number).bytes, auth->node_key.bytes) == 0;
}
