# dconn run as a command: its options, streams, signals and exit status.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

dconn_run() { launch dconn run "$@"; }

@test "ranks are spread over the nodes in blocks" {
	dconn_run -N 3 -n 5 layout-probe all host node local-rank
	assert_ranks <<-END
		rank 0: node0 0 0
		rank 1: node0 0 1
		rank 2: node1 1 0
		rank 3: node1 1 1
		rank 4: node2 2 0
	END
}

@test "the ranks' output and errors are passed on, each to its own stream" {
	dconn_run -N 2 -n 3 sh -c 'echo "out $PMIX_RANK"; echo "err $PMIX_RANK" >&2'
	assert_status 0
	assert_equal "$(sort out | xargs)" 'out 0 out 1 out 2'
	assert_equal "$(sort err | xargs)" 'err 0 err 1 err 2'
}

@test "the program's own options and empty arguments reach it" {
	dconn_run -N 1 -n 1 printf '[%s]' -N 'a b' '' --help
	assert_status 0
	assert_equal "$(<out)" '[-N][a b][][--help]'
}

@test "standard input goes to rank 0 alone" {
	seq 3 >input
	INPUT=input dconn_run -N 2 -n 3 sh -c '[ "$PMIX_RANK" != 0 ] || await_file read.1 read.2
		sed "s/^/$PMIX_RANK:/"; touch "read.$PMIX_RANK"'
	assert_status 0
	assert_equal "$(xargs <out)" '0:1 0:2 0:3'
}

@test "the ranks' environment has nothing of ours" {
	dconn_run -N 2 -n 2 env
	assert_status 0
	assert_lines 0 '^[^=]*DCONN[^=]*='
}

@test "a rank's status or signal becomes the exit status" {
	dconn_run -N 2 -n 4 sh -c '[ "$PMIX_RANK" != 2 ] || exit 7'
	assert_status 7
	dconn_run -N 2 -n 4 sh -c '[ "$PMIX_RANK" != 1 ] || kill -TERM $$'
	assert_status 143
}

@test "USR1 reaches every rank, and the job goes on" {
	start dconn run -N 2 -n 4 ending-probe hold
	await_running
	kill -USR1 "$(launcher_pid)"
	eventually has_lines 4 '^got USR1$'
	touch go
	finish
	assert_passed hold 4
	assert_silent
}

@test "TERM, INT and HUP end the ranks, and give the exit status" {
	for signal in TERM INT HUP; do
		start env --default-signal dconn run -N 2 -n 4 ending-probe forever
		await_running
		kill -$signal "$(launcher_pid)"
		finish
		assert_status $((128 + $(kill -l $signal)))
	done
}

@test "no process or directory outlives a dconn run that is killed" {
	start dconn run -N 2 -n 4 ending-probe forever
	await_running
	kill -KILL "$(launcher_pid)"
	finish
	eventually nothing_is_left
}

@test "nor does a program in a process group of its own, however dconn run ends" {
	launch dconn run -n 2 sh -c 'mkfifo "up$PMIX_RANK"
		timeout 100 sh -c "echo >up$PMIX_RANK; exec sleep 100" >/dev/null 2>&1 & read -r _ <"up$PMIX_RANK"'
	assert_status 0
	eventually nothing_is_left
	start dconn run -n 2 sh -c 'timeout 100 ending-probe forever; true'
	await_running
	kill -KILL "$(launcher_pid)"
	finish
	eventually nothing_is_left
}

@test "a program that cannot be run is named once, with the reason" {
	launch env PATH=/usr/bin "$(command -v dconn)" run -N 2 -n 4 no-such-program
	assert_status 127
	assert_says 'no-such-program.*No such file'
	touch not-executable
	dconn_run -N 2 -n 4 ./not-executable
	assert_status 126
	assert_says 'not-executable.*Permission denied'
}

# refuses REGEX ARGUMENT...
refuses() {
	launch dconn "${@:2}"
	assert_failed
	grep -qE -- "^dconn: .*$1" err
	assert_lines 0 .
}

@test "an unknown option or command gets the valid ones" {
	refuses --frobnicate run --frobnicate echo started
	grep -qE -- '-N.*-n' err
	refuses frobnicate frobnicate
	grep -qw run err
}

@test "bad counts of nodes and ranks are refused" {
	for count in 0 -1 two 2x '' 99999999999999999999; do
		refuses '(-N|nodes)' run -N "$count" -n 4 echo started
		refuses '(-n|ranks)' run -N 1 -n "$count" echo started
	done
	refuses '-n 2 .*-N 4' run -N 4 -n 2 echo started
}

@test "a missing program or option value is refused" {
	refuses '(program|PROGRAM)' run -N 2 -n 2
	refuses -N run -N
}

@test "a bad setting gets the valid values" {
	DCONN_BACKEND=pigeon refuses 'DCONN_BACKEND.*pigeon.*tcp.*ucx' run -N 2 -n 2 echo started
}

@test "--help and --version succeed" {
	launch dconn --help
	assert_status 0
	grep -q 'dconn run' out
	launch dconn --version
	assert_status 0
	grep -qF "$VERSION" out
}

# This fails when a source that uses a path is missing from the list in Makefile.inc.
@test "the programs under test name no installed file" {
	grep -lF -e "$PKGLIBEXECDIR/" -e "$PKGLIBDIR" "$BUILD_DIR"/tests/jobs/bin/dconn{,-agent,-bench} >out || true
	assert_lines 0 .
	launch dconn run -N 2 dconn bench barrier --time=1
	assert_status 0
	assert_lines 1 '^barrier over tcp: 2 ranks'
}

@test "an agent with no descriptor for a client ends the step, with one line" {
	for client in 'pmix-probe modex' 'read -r <"/dev/tcp/${PMI_PORT/://}"'; do
		rm -f go
		start dconn run bash -c "echo running; await_file go; $client"
		await_running
		"${AS_USER[@]}" prlimit --pid "$(agents)" --nofile=8:8
		touch go
		finish
		assert_status 1
		assert_ended_by 'node0 cannot accept a connection over PMIx? \(Too many open files\)'
	done
}

@test "an inner job keeps the user's address for MPICH, but not Hydra's" {
	name=MPIR_CVAR_CH3_INTERFACE_HOSTNAME
	launch env $name=mine dconn run dconn run printenv $name
	assert_lines 1 '^mine$'
	launch env $name=hydras MPI_LOCALRANKID=0 dconn run printenv $name
	assert_lines 0 .
}
