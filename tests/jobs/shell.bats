# A step of one task, such as a shell, whose programs come and go.
# shellcheck disable=SC2016 # the task expands its own variables

load jobs

# Each use of "pmi" is a process with a connection of its own, as an MPICH program is.
PMI='
pmi() (
	exec 9<>"/dev/tcp/${PMI_PORT/://}"
	ask() { echo "$*" >&9; read -r -u 9 answer; }
	ask cmd=init pmi_version=1 pmi_subversion=1
	eval "$1"
)
'

# The last command keeps bash from becoming the last program.
shell() { launch dconn run bash -c "$PMI$1"$'\necho the shell lives'; }

# assert_prints <<<LINES. Later releases of libpmix put PMIX_ before a status.
assert_prints() {
	assert_status 0
	diff -u <(cat - && echo the shell lives) <(sed s/PMIX_// out)
}

@test "a program of PMIx follows one that crashed, and several run at once" {
	shell 'script-probe "init put fence exit=3"; echo $?
		script-probe "init say=first await=go fence finalize" >first &
		until [[ -s first ]]; do hold_for 0.01; done
		script-probe "init kill" 2>/dev/null
		script-probe "init put fence get=0 finalize"; touch go; wait; cat first'
	assert_prints <<-END
		fence SUCCESS
		3
		fence SUCCESS
		get SUCCESS
		first
		fence SUCCESS
	END
	assert_silent
}

@test "a program can publish the name that an earlier one did" {
	shell 'script-probe "init publish finalize"; script-probe "init publish exit=1"
		script-probe "init fence finalize"'
	assert_prints <<-END
		publish SUCCESS
		publish SUCCESS
		fence SUCCESS
	END
}

@test "one program's end leaves the files of another that runs" {
	shell 'touch file; cleanup-probe hold self file=file >first &
		until [[ -s first ]]; do hold_for 0.01; done
		script-probe "init finalize"; ls file; kill $!; wait 2>/dev/null'
	assert_prints <<<file
	[[ ! -e file ]]
}

@test "programs of PMIx keep their own copies, so that none reads another's values" {
	shell 'data-probe mapped'
	assert_lines 1 '^rank 0: hash$'
}

@test "programs of PMI need no descriptor, and each is a job of its own" {
	shell 'echo "${PMI_FD-none}"; pmi "exit 3"
		keep() {
			ask cmd=get_my_kvsname; echo "${answer##*=}" >>names
			ask cmd=put key=k "value=$1"; touch "$1"; await_file a b
			ask cmd=barrier_in; ask cmd=get key=k; echo "$answer" >"$1.got"; ask cmd=finalize
		}
		pmi "keep a" & pmi "keep b"; wait; cat a.got b.got; sort -u names | wc -l'
	assert_prints <<-END
		none
		cmd=get_result rc=0 value=a
		cmd=get_result rc=0 value=b
		2
	END
	assert_silent
}

@test "an abort or a bad message ends only the program" {
	shell 'script-probe "init abort=42 exit=42"; echo $?
		pmi "ask cmd=abort exitcode=42 || echo closed"
		pmi "ask nonsense || echo closed"
		script-probe "init fence finalize"'
	assert_prints <<-END
		42
		closed
		closed
		fence SUCCESS
	END
	assert_lines 0 'ending step' err
}

@test "a program that goes on after its abort is killed" {
	shell 'script-probe "init abort=42 await=never" 2>/dev/null; echo $?'
	assert_prints <<<137
}

@test "an abort of the task itself ends the step, with its status" {
	launch dconn run script-probe 'init abort=42 await=never'
	assert_status 42
	assert_ended_by 'rank 0 on node0 aborted with status 42'
	launch dconn run bash -c 'exec 9<>"/dev/tcp/${PMI_PORT/://}"; echo cmd=abort exitcode=43 >&9; exec sleep 600'
	assert_status 43
	assert_ended_by 'rank 0 on node0 aborted with status 43'
}

@test "a program that crashes takes the steps that it spawned along, and the next can spawn" {
	shell 'family-probe spawns-and-stays 1 family-probe stays >first &
		until [[ -s first ]]; do hold_for 0.01; done
		kill -KILL $!; wait 2>/dev/null
		family-probe spawn'
	assert_status 1
	assert_lines 1 '^the shell lives$'
	assert_lines 1 '^ok spawn'
	assert_says 'process [0-9]+ of step [0-9.]+ has ended without finalizing; ending the steps that it spawned'
}

@test "a child that fails ends the program that spawned it, and not the shell" {
	shell 'family-probe spawns-and-stays 1 family-probe child-crashes >/dev/null 2>&1; echo $?'
	assert_failed
	assert_equal "$(xargs <out)" '143 the shell lives'
	assert_lines 1 '^dconn: .*has failed while connected .*; ending process [0-9]+ ' err
}

@test "another user's connection to the port of PMI is closed" {
	start dconn run bash -c "$PMI"'echo "$PMI_PORT" >port; echo running; await_file go
		pmi "echo \$answer"'
	await_running
	port=$(<port)
	exec 8<>"/dev/tcp/${port/://}"
	# Only root can be another user than the job's. Anyone else is that user, and is let in.
	(echo cmd=init pmi_version=1 pmi_subversion=1 >&8) 2>/dev/null || true
	read -r -u 8 answer 2>/dev/null || answer=closed
	exec 8>&-
	touch go
	finish
	assert_equal "${answer%% *}" "$( ((${#AS_USER[@]})) && echo closed || echo cmd=response_to_init)"
	assert_lines 1 '^cmd=response_to_init rc=0'
}
