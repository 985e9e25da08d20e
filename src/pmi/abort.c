#include "pmi/abort.h"

#include <stdlib.h>

#include "util/must.h"

struct ending pmi_abort_ending(const struct pmi_message *request, uint32_t rank, const char *host)
{
	const char *code = pmi_value(request, "exitcode");
	const char *message = pmi_value(request, "message");
	struct ending ending;
	char *text;

	if (!message)
		message = pmi_value(request, "msg");
	text = must(strdup(message ? message : ""));
	if (request->version == PMI_1)
		pmi_unescape(text);
	ending = ending_of_abort(rank, host, code ? (int)strtol(code, NULL, 10) : 1, text);
	ending.has_exiting_rank = true;
	ending.exiting_rank = rank;
	free(text);
	return ending;
}
