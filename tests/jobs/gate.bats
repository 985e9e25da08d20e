# Who gets in at libpmix's port, and that the agent makes sure that it has a say.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

libpmix_path() { ldd "$(command -v pmix-probe)" | awk '/libpmix\.so/ { print $3 }'; }

# bypass FUNCTION SYSCALL: makes lib/libpmix.so.2, which is libpmix but for calling the kernel
# itself in place of that function, as a later release might.
bypass() {
	local other=${1%?}_
	mkdir -p lib
	sed "s/\x00$1\x00/\x00$other\x00/; s/libpmix\.so\.2\x00/libreal.so.2\x00/" \
		"$(libpmix_path)" >lib/libreal.so.2
	$CC -shared -fPIC -o lib/libpmix.so.2 -Wl,--no-as-needed -x c - -x none lib/libreal.so.2 <<-END
		#include <sys/syscall.h>
		long syscall(long number, ...);
		long $other(long a, long b, long c) { return syscall($2, a, b, c); }
	END
}

@test "ranks that see themselves under other ids form one job" {
	$CC -shared -fPIC -o other-ids.so -x c - <<<'
		unsigned geteuid(void) { return 0; }
		unsigned getegid(void) { return 4711; }'
	launch dconn run -N 2 -n 4 env LD_PRELOAD="$PWD/other-ids.so" pmix-probe allgather
	assert_passed allgather 4
}

@test "no rank starts if libpmix does not call our accept()" {
	bypass accept SYS_accept
	launch env LD_LIBRARY_PATH="$PWD/lib" dconn run -N 1 -n 2 echo started
	assert_failed
	assert_ended_by 'node0 cannot keep other users from the port of OpenPMIx [0-9]'
	assert_lines 0 started
}

@test "no fence returns if libpmix's replies pass the agent by" {
	bypass writev SYS_writev
	launch env LD_LIBRARY_PATH="$PWD/lib" dconn run -N 1 -n 2 env -u LD_LIBRARY_PATH pmix-probe modex
	assert_failed
	assert_ended_by 'node0 cannot see the messages of OpenPMIx [0-9]'
	assert_lines 0 '^ok'
}
