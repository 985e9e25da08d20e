# How steps end: one line of ours, a true exit status, and no wait.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

PMI_INIT='echo cmd=init pmi_version=1 pmi_subversion=1 >&$PMI_FD; read -ru "$PMI_FD"'

# without_rank RANK STATUS CHECK OPTION...: that rank exits, and the others run the check.
without_rank() {
	launch dconn run "${@:4}" sh -c '[ "$PMIX_RANK" != "$1" ] || exit "$2"; exec ending-probe "$3"' - "${@:1:3}"
}

@test "an abort gives its status, and its text once" {
	launch dconn run -N 4 -n 8 ending-probe abort 42
	assert_status 42
	assert_ended_by 'rank 7 on node3 aborted with status 42: "probe gave up on purpose"'
}

@test "a rank that exits before PMIx_Init is named within 5 s" {
	launch dconn run -N 3 -n 3 sh -c '[ "$PMIX_RANK" = 1 ] || exec ending-probe wait-in-fence'
	assert_status 1
	assert_ended_by 'rank 1 on node1 exited with status 0 before PMIx_Init'
	assert_within_5s
}

@test "a killed agent ends the job" {
	start dconn run -N 2 -n 2 ending-probe forever
	await_running
	kill -KILL "$(agents | head -n 1)"
	finish
	assert_failed
	assert_ended_by 'the agent on node[01] died'
}

@test "a connected child's abort ends the family at once, with its status, whatever the parents do then" {
	for code in 0 5; do
		launch dconn run -N2 family-probe meets-leaver ending-probe abort $code
		assert_status $code
		assert_lines 1 "aborted with status $code" err
	done
}

@test "dconn run lets its ranks clean up after SIGTERM" {
	launch dconn run -N2 -n4 bash -c 'trap "hold_for 0.2; echo cleaned up; exit" TERM; ending-probe abort 7 & wait'
	assert_status 7
	assert_lines 4 '^cleaned up$'
}

@test "dconn run cleans up though its output is closed" {
	launch sh -c 'DCONN_REPORT=yes dconn run -N2 script-probe "init finalize" 2>&1 | true'
	assert_equal "$(find . -name 'dconn.*')" ''
}

@test "an abort ends the job while the launcher's standard error is full" {
	start bash -c '"$@" 2>&1 >/dev/null | { await_file read; tr -d "\0" >&2; }' - dconn run -n 2 bash -c '
		if ((PMI_RANK == 0)); then
			trap "touch ended; exit" TERM
			dd if=/dev/zero of=/dev/fd/3 bs=1 oflag=nonblock 3>&2 2>/dev/null
			touch full
			sleep 600 & wait
		fi
		await_file full
		echo cmd=abort exitcode=42 >&$PMI_FD; exec sleep 600'
	eventually test -e ended || status=late
	touch read
	[[ ${status-} != late ]]
	finish
	assert_ended_by 'rank 1 on [a-z0-9]+ aborted with status 42'
}

@test "an abort counts though its rank exits at once, as the last of its node" {
	for _ in {1..10}; do
		launch dconn run -N 2 -n 2 bash -c 'say() { echo "$1" >&"$PMI_FD"; read -ru "$PMI_FD"; }
			say "cmd=init pmi_version=1 pmi_subversion=1"; say cmd=barrier_in
			((PMI_RANK == 1)) || exec sleep 600
			echo cmd=abort exitcode=42 >&$PMI_FD'
		assert_status 42
		assert_ended_by 'rank 1 on [a-z0-9]+ aborted with status 42'
	done
}

@test "an abort with 0 is a success, and one with a multiple of 256 is not" {
	for code in 0 256 512; do
		launch dconn run -N2 -n4 ending-probe abort $code
		assert_status $((code != 0))
		assert_ended_by "rank 3 on [a-z0-9]+ aborted with status $code"
	done
}

# Rank 3 aborts as soon as rank 0 has gone, which is before the head is told of that.
@test "an abort with 0 over PMI does not hide a rank that has just failed" {
	launch dconn run -N2 -n4 bash -c "$PMI_INIT"'
		if ((PMI_RANK == 0)); then
			await_file ready
			echo $$ >pid.new && mv pid.new pid && exit 5
		fi
		((PMI_RANK == 3)) || exec sleep 600
		touch ready
		until [[ -e pid && ! -e /proc/$(<pid) ]] 2>/dev/null; do sleep 0.01; done
		rm ready && hold_for 0.07
		echo cmd=abort exitcode=0 >&$PMI_FD'
	assert_status 5
}

@test "a PMI rank gets time to flush its output after its abort" {
	launch dconn run -N2 -n4 bash -c "$PMI_INIT"'; ((PMI_RANK == 3)) || exec sleep 600
		echo cmd=abort exitcode=9 >&$PMI_FD; hold_for 0.02; echo flushed'
	assert_status 9
	assert_lines 1 '^flushed$'
}

@test "two ranks that abort at once are reported once" {
	launch dconn run -N 4 ending-probe abort 42 2
	assert_status 42
	assert_ended_by 'rank (2 on node2|3 on node3) aborted with status 42'
}

@test "a rank that exits before PMIx_Init is named when its neighbour waits" {
	without_rank 1 3 wait-in-fence -n 2
	assert_status 3
	assert_ended_by 'rank 1 on node0 exited with status 3 before PMIx_Init'
}

@test "a rank that exits before PMIx_Init is named when a get waits for it" {
	without_rank 1 0 wait-in-get -N 2
	assert_status 1
	assert_ended_by 'rank 1 on node1 exited with status 0 before PMIx_Init'
}

@test "a rank that exits before PMIx_Init ends nothing if nothing waits for it" {
	without_rank 2 0 alone -N 3
	assert_passed alone 3
	assert_silent
}

@test "a rank that is killed is named, with its signal" {
	launch dconn run -N 2 -n 4 ending-probe crash
	assert_status 137
	assert_ended_by 'rank 3 on node1 was killed by signal 9 \(Killed\)'
}

@test "a rank that finalizes and exits while a fence needs it is named" {
	launch dconn run -N 3 ending-probe finalize
	assert_status 1
	assert_ended_by 'rank 2 on node2 exited with status 0 after PMIx_Finalize'
}

@test "a second program after one that did not finalize ends the step" {
	launch dconn run -N 2 sh -c 'script-probe "init fence"; script-probe "init fence await=never"'
	assert_failed
	assert_ended_by 'rank [01] on node[01] .*without PMIx_Finalize'
}
