#include "slots.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* Moves `text` past a number. 0 if there is none, or if it does not fit 32 bits. */
static uint64_t take_number(const char **text)
{
	uint64_t number = 0;

	while (isdigit((unsigned char)**text) && number <= UINT32_MAX)
		number = number * 10 + (uint64_t)(*(*text)++ - '0');
	return number <= UINT32_MAX ? number : 0;
}

static uint64_t sum_list(const char *text, uint32_t per_slot)
{
	uint64_t sum = 0;

	do {
		const uint64_t count = take_number(&text);
		uint64_t nodes = 1;

		if (strncmp(text, "(x", 2) == 0) {
			text += 2;
			nodes = take_number(&text);
			if (*text++ != ')')
				return 0;
		}
		sum += count / per_slot * nodes;
		if (!count || !nodes || sum > UINT32_MAX)
			return 0;
	} while (*text++ == ',');
	return text[-1] ? 0 : sum;
}

static uint64_t sum_components(const char *name, const char *infix, uint32_t per_slot)
{
	uint64_t sum = 0;

	for (unsigned component = 0;; component++) {
		char variable[100];
		const char *value;

		text_format(variable, sizeof(variable), "%s_%s_GROUP_%u", name, infix, component);
		value = getenv(variable);
		if (!value)
			return sum;
		sum += sum_list(value, per_slot);
	}
}

uint32_t slots_in_variable(const char *name, uint32_t per_slot)
{
	const char *plain = getenv(name);
	uint64_t sum = sum_components(name, "HET", per_slot);

	if (!sum && plain)
		sum = sum_list(plain, per_slot);
	if (!sum) /* srun 22.05 uses this older name, even in a job of one component */
		sum = sum_components(name, "PACK", per_slot);
	return sum <= UINT32_MAX ? (uint32_t)sum : 0;
}
