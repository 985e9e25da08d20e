# Names, events, queries, logs and job control.

load jobs

probe() { launch dconn run -N 3 -n 6 services-probe "$@"; }

passes() {
	probe "$@"
	assert_passed "$1" 6
	assert_silent
}

@test "a name is found within its range, once if so asked, until it is unpublished" { passes names; }
@test "a lookup waits for its name, or for its time limit" { passes waiting; }
@test "a name ends with its process if so asked, and else outlasts it" { passes persistence; }
@test "an event arrives once, and only within its range" { passes events; }
@test "so it does for a default handler" { passes events default; }
@test "so it does for a rank that has both kinds of handler" { passes events both; }
@test "a default handler that comes late gets the cached events, once" { passes late-default; }

@test "so does one of a client that packs as PMIx 3 does" {
	launch dconn run -N 2 -n 4 "${AS_PMIX3[@]}" services-probe late-default
	assert_passed late-default 4
}

@test "queries give the namespaces, the processes and their sets" { passes queries; }
@test "a signal reaches its targets and no other rank" { passes signals; }

@test "a service or a required directive that is lacking is refused" {
	launch dconn run -N 2 -n 4 services-probe refusals
	assert_passed refusals 4
}

@test "names, events, queries and signals reach a spawned step" {
	launch dconn run -N 1 -n 1 services-probe parent
	assert_passed parent 1
	assert_passed child 3
	assert_silent
}

@test "publishing past the limit fails, and the store goes on" {
	launch dconn run -N 1 -n 1 services-probe too-much
	assert_passed too-much 1
}

@test "logged text bears its rank on each line of up to 2,000 bytes, and no control character" {
	probe logs
	assert_passed logs 6
	assert_lines 5 '^\[rank 5\]'
	assert_lines 1 '^\[rank 5\] 0{1999}1$'
	assert_lines 2 '^\[rank 5\] 0{2000}$'
	assert_lines 1 '^\[rank 5\] 2$'
	assert_lines 1 '^\[rank 5\] 100%s plain$'
	diff -u - err <<-END
		[rank 5] a [2Jb   c
		[rank 5] dconn: forged
	END
}

@test "a rank's file is removed when it finalizes" {
	launch dconn run -N 1 -n 1 services-probe cleanup "$PWD/litter"
	assert_passed cleanup 1
	[[ ! -e litter ]]
}

@test "the step's files are removed before the launcher returns" {
	probe step-cleanup "$PWD/litter"
	assert_passed step-cleanup 6
	assert_equal "$(find . -name 'litter.*')" ''
}

@test "a tool can publish, look up, log and signal" {
	start dconn run -N 1 -n 1 sh -c 'trap "touch signalled" TERM
		echo running
		until [ -e go ]; do sleep 0.05; done'
	await_running
	TOOL_ACTS=1 PMIX_HOSTNAME=node0 "${AS_USER[@]}" timeout 20 tool-probe
	eventually test -e signalled
	touch go
	finish
	assert_status 0
	assert_lines 1 '^\[tool\] looked up$'
}
