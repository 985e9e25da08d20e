#include "errmgr/causes.h"

#include <sys/wait.h>

#include "util/process.h"
#include "util/text.h"

struct ending cause_rank(const struct layout *layout, const struct rank_exit *exit,
			 enum protocol protocol)
{
	static const char *const when[RANK_PHASES] = {
		[RANK_NEW] = "before",
		[RANK_ACTIVE] = "without",
		[RANK_FINALIZED] = "after",
		[RANK_LOST] = "without",
	};
	const char *advice = exit->phase == RANK_FINALIZED
				     ? "Do all ranks make the same collective calls?"
				     : "Look at that rank's own output for the reason.";
	char how[100] = "ended";
	struct ending ending;

	if (exit->status != NO_STATUS && WIFSIGNALED(exit->status))
		text_format(how, sizeof(how), "was killed by signal %d (%s)",
			    WTERMSIG(exit->status), strsignal(WTERMSIG(exit->status)));
	else if (exit->status != NO_STATUS)
		text_format(how, sizeof(how), "exited with status %d", WEXITSTATUS(exit->status));
	ending = ending_of(advice, "rank %u on %s %s %s %s_%s, while other ranks wait for it",
			   exit->rank, layout->hosts[layout->node_of[exit->rank]], how,
			   when[exit->phase], protocol_name(protocol),
			   exit->phase == RANK_NEW ? "Init" : "Finalize");
	ending.kind = ENDING_RANK;
	if (exit->status != NO_STATUS)
		ending_set_status(&ending, exit_code_of(exit->status));
	return ending;
}

struct ending cause_link(const struct layout *layout, dconn_node from, dconn_node to,
			 const char *why)
{
	struct ending ending = ending_of(
		"Is a firewall blocking the ports between them? Listeners keep to "
		"SrunPortRange, if it is set.",
		"%s cannot be reached from %s (%s)", layout->hosts[to], layout->hosts[from], why);

	ending.kind = ENDING_LINK;
	return ending;
}

struct ending cause_closed(const struct layout *layout, dconn_node node)
{
	return ending_of("Has it crashed, or run out of memory?",
			 "%s is lost: its connection to the launcher has closed, while other nodes "
			 "wait for it",
			 layout->hosts[node]);
}

struct ending cause_removed(const struct layout *layout, dconn_node node)
{
	return ending_of(
		"Is it down?",
		"%s is lost: it was taken out of the job before it had joined the launcher",
		layout->hosts[node]);
}

struct ending cause_fence(const struct layout *layout, dconn_node node)
{
	return ending_of("Did the network break as that node finished?",
			 "a fence failed on %s (a node ended before its last message had arrived)",
			 layout->hosts[node]);
}

struct ending cause_silence(const struct layout *layout, dconn_node node, uint32_t seconds)
{
	return ending_of("Is it down, or cut off? If it is only slow, raise DCONN_LOST_AFTER.",
			 "%s is lost: it has been silent for %u s, while other nodes wait for it",
			 layout->hosts[node], seconds);
}

void advise_no_kill(struct ending *ending)
{
	static const char advice[] =
		"Ranks listen for losses: with --no-kill the step would go on.";

	if (!strstr(ending->advice, advice)) /* the agents' leader may have added it */
		text_append(ending->advice, sizeof(ending->advice), " %s", advice);
}
