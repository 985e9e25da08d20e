# A node that is out of order gets one line, which names it and the cause.
# lab: -N 2
# idle

load cluster

agent_path() { echo "$(pkg-config --variable=prefix dconn)/libexec/dconn/dconn-agent"; }

# covered PATH MOUNT-ARGUMENT... -- COMMAND...: runs the command while n2 has that mount on the path.
covered() {
	local path=$1 arguments=()
	shift
	while [[ $1 != -- ]]; do arguments+=("$1") && shift; done
	on n2 mount "${arguments[@]}" "$path"
	"${@:2}"
	on n2 umount --lazy "$path"
}

check_n2() { on n2 env DCONN_BACKEND=relay DCONN_BACKEND_DIR=/nowhere dconn check >findings || true; }

step_and_check() {
	step -N2 ending-probe wait-in-fence
	check_n2
}

# with_release VERSION PROTOCOL COMMAND...: n2 has that release's agent and plugin.
with_release() {
	local plugin=$E2E_PLUGIN_DIR/mpi_pmix_dconn.so
	as_release "$1" "$2" "$(agent_path)" other-agent
	as_release "$1" "$2" "$plugin" other-plugin
	covered "$plugin" --bind "$PWD/other-plugin" -- with_agent "${@:3}"
}
with_agent() { covered "$(agent_path)" --bind "$PWD/other-agent" -- "$@"; }

@test "a node of another release with the same protocol takes part" {
	with_release 9.9.9 '' step -N2 pmix-probe modex
	assert_passed modex 2
	assert_silent
	with_agent check_n2
	assert_lines 1 '^ok +agent: dconn 9.9.9, .*protocol' findings
}

@test "a node of another protocol fails only a step that uses PMIx, there or elsewhere" {
	with_release 9.9.9 0 step -N2 hostname
	assert_status 0
	assert_lines 2 '^n[12]$'
	assert_silent
	assert_within_5s
	for user in 0 1; do
		# shellcheck disable=SC2016 # the ranks expand it
		with_release 9.9.9 0 step -N2 bash -c '((SLURM_PROCID != $0)) || exec ending-probe wait-in-fence' $user
		assert_status 1
		assert_ended_by 'n2 has dconn 9.9.9 with protocol 0, but the launcher has dconn [0-9.]+ with protocol [0-9]+'
	done
}

@test "an agent of another protocol than its plugin fails only a step that uses MPI" {
	as_release 9.9.9 0 "$(agent_path)" other-agent
	with_agent step -N2 hostname
	assert_status 0
	assert_silent
	for probe in mpi-probe mpich-probe; do
		with_agent step -N2 $probe hello
		assert_status 1
		assert_ended_by 'the agent on n2 will not start \(it is dconn 9.9.9 with protocol 0, but its launcher is dconn'
	done
	with_agent check_n2
	assert_lines 1 '^FAULT +agent: it is dconn 9.9.9, .*protocol 0,' findings
}

@test "an agent that cannot be run" {
	covered "$(agent_path)" --bind /dev/null -- step_and_check
	assert_ended_by 'the agent on n2 will not start \(cannot run .*dconn-agent: Permission denied\)'
	assert_lines 1 '^FAULT +agent: it will not run' findings
}

# slurmstepd ends over its own socket, before it calls a plugin.
@test "a read-only spool directory is named by Slurm, and its cause by dconn check" {
	covered "$LAB/spool/n2" -t tmpfs -o ro none -- step -N2 ending-probe wait-in-fence
	((status != 0 && status != 124))
	assert_lines 1 'launch .*failed on node n2' err
	covered "$LAB/spool/n2" -t tmpfs -o ro none -- check_n2
	assert_lines 1 '^FAULT +SlurmdSpoolDir: .*is read-only' findings
}

@test "a read-only or full TmpFS" {
	covered /tmp -t tmpfs -o ro none -- step -N2 ending-probe wait-in-fence
	assert_ended_by 'n2 cannot use /tmp/spmix_appdir.*Read-only file system'
	covered /tmp -t tmpfs -o nr_inodes=1 none -- step -N2 ending-probe wait-in-fence
	assert_ended_by 'n2 cannot use /tmp/spmix_appdir.*No space left'
}

# Slurm's own socket takes the one file that there is room for. Slurm then drains the node, so this
# test is the last.
@test "a full spool directory" {
	covered "$LAB/spool/n2" -t tmpfs -o nr_inodes=2,mode=755 none -- step -N2 ending-probe wait-in-fence
	assert_failed
	assert_ended_by "n2 cannot prepare for the step \(cannot make $LAB/spool/n2/pmix.*No space left"
	covered "$LAB/spool/n2" -t tmpfs -o nr_inodes=1,mode=755 none -- check_n2
	assert_lines 1 '^FAULT +SlurmdSpoolDir: .*is full' findings
}
