/*
 * Copies a page of the manual from its input, with the settings table put in afresh. The rows go
 * between a comment with OWN or STOCK, and the next with END.
 *
 *   settings-page markdown|man
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/settings.h"

#define MARK "settings table: "

static const char *preset_of(enum setting_id id)
{
	return id == SETTING_BACKEND_DIR ? "LIBDIR/dconn" : setting_table[id].preset;
}

static void print_cell(const char *text)
{
	printf(text && text[0] ? "| `%s` " : "| %.0s", text ? text : "");
}

static void print_markdown(enum setting_id first, enum setting_id end)
{
	puts("\n| variable | `mpi.conf` key | default | meaning |\n|---|---|---|---|");
	for (enum setting_id id = first; id < end; id++) {
		print_cell(setting_table[id].variable);
		print_cell(setting_table[id].key);
		print_cell(preset_of(id));
		printf("| %s |\n", setting_table[id].help);
	}
	puts("");
}

static void print_man(enum setting_id first, enum setting_id end)
{
	for (enum setting_id id = first; id < end; id++) {
		const struct setting *setting = &setting_table[id];

		printf(".TP\n.B %s%s%s\n%s\n", setting->variable ? setting->variable : "",
		       setting->variable && setting->key ? ", " : "",
		       setting->key ? setting->key : "", setting->help);
		if (setting->preset[0])
			printf("(default: %s)\n", preset_of(id));
	}
}

int main(int argc, char **argv)
{
	const bool is_man = argc > 1 && strcmp(argv[1], "man") == 0;
	bool in_table = false;
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		const bool is_own = strstr(line, MARK "OWN"), is_stock = strstr(line, MARK "STOCK");

		in_table &= !strstr(line, MARK "END");
		if (!in_table)
			printf("%s", line);
		if (is_own || is_stock) {
			(is_man ? print_man : print_markdown)(is_own ? 0 : SETTING_FIRST_STOCK,
							      is_own ? SETTING_FIRST_STOCK
								     : SETTING_COUNT);
			in_table = true;
		}
	}
	return fflush(stdout) == 0 && !in_table ? EXIT_SUCCESS : EXIT_FAILURE;
}
