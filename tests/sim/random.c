#include "random.h"

#include <sodium.h>
#include <string.h>

#include "system/replace.h"

static uint64_t stream, draws;

/* The constants are those of SplitMix64. */
uint64_t mix(uint64_t state, uint64_t value)
{
	uint64_t bits = state + (value + 1) * UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static uint64_t draw(void)
{
	return mix(stream, draws++);
}

void random_seed(uint64_t seed)
{
	stream = mix(0, seed);
	draws = 0;
}

uint64_t random_between(uint64_t least, uint64_t most)
{
	return least + draw() % (most - least + 1);
}

uint64_t random_magnitude(uint64_t least, uint64_t most)
{
	const int doublings = __builtin_clzll(least) - __builtin_clzll(most);
	const uint64_t ceiling = most >> random_between(0, (uint64_t)doublings);

	if (ceiling <= least)
		return least;
	return random_between(ceiling / 2 > least ? ceiling / 2 : least, ceiling);
}

uint32_t random_below(uint32_t limit)
{
	return (uint32_t)(draw() % limit);
}

bool random_one_in(uint32_t cases)
{
	return random_below(cases) == 0;
}

static size_t word_size_at(size_t at, size_t size)
{
	return size - at < sizeof(uint64_t) ? size - at : sizeof(uint64_t);
}

void pattern_fill(uint64_t key, uint8_t *data, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		const uint64_t word = mix(key, at);

		memcpy(data + at, &word, word_size_at(at, size));
	}
}

bool pattern_matches(uint64_t key, const uint8_t *data, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		const uint64_t word = mix(key, at);

		if (memcmp(data + at, &word, word_size_at(at, size)) != 0)
			return false;
	}
	return true;
}

REPLACE(randombytes_buf);
void simulated_randombytes_buf(void *const data, const size_t size)
{
	pattern_fill(draw(), data, size);
}
