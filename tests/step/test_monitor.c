/* What a monitor learns of processes, and from whom. */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../unit/unit.h"
#include "job/local.h"
#include "monitor/cgroup.h"

static void the_kernel_names_a_notes_sender_whatever_the_note_says(void **state)
{
	static const int on = 1;
	struct note note = { .kind = NOTE_AGENT_STARTS, .exit.rank = 1 };
	pid_t child, sender;
	int pair[2];

	assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair));
	assert_ok(setsockopt(pair[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)));
	child = fork();
	if (child == 0)
		_exit(!note_send(pair[1], &note));
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_int_equal(note_receive_from(pair[0], &note, &sender), RECEIVED);
	assert_int_equal(sender, child);
	close(pair[0]);
	close(pair[1]);
}

static void a_cgroup_with_only_the_agent_holds_no_task(void **state)
{
	char path[] = "/tmp/dconn-procs.XXXXXX";
	const int fd = mkstemp(path);

	assert_false(cgroup_has_others(path, 12));
	assert_int_equal(write(fd, "12\n", 3), 3);
	assert_false(cgroup_has_others(path, 12));
	assert_int_equal(write(fd, "123\n", 4), 4);
	assert_true(cgroup_has_others(path, 12));
	assert_ok(unlink(path));
	assert_false(cgroup_has_others(path, 12));
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_names_a_notes_sender_whatever_the_note_says),
		cmocka_unit_test(a_cgroup_with_only_the_agent_holds_no_task),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
