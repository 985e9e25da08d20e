# What a step's processes load, inherit and write. The stock plugin is hidden, as it loads libpmix.
# lab: -N 2 -x mpi_pmix* -s TmpFS=/dev/shm
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

environment_of() { tr '\0' '\n' <"/proc/$1/environ"; }

release() {
	touch go
	finish
	assert_passed hold 2
}

@test "no process of root's loads libpmix, UCX or verbs" {
	DCONN_BACKEND=ucx start_step -N2 ending-probe hold
	await_running
	for daemon in slurmctld slurmd slurmstepd; do
		grep -q mpi_pmix_dconn "/proc/$(pgrep --oldest --exact $daemon)/maps"
	done
	grep -q libucp "/proc/$(agent_on n1)/maps"
	for pid in $(pgrep --euid root) $(pgrep --uid root); do
		assert_equal "$(grep -sE 'lib(pmix|uc[mpst]|ibverbs|rdmacm)\.' "/proc/$pid/maps")" ''
	done
	release
}

@test "the agent is the job's user, and a child of slurmstepd" {
	start_step -N2 ending-probe hold
	await_running
	read -r parent ids < <(ps -o ppid=,ruser=,euser=,suser=,rgroup=,egroup= -p "$(agent_on n2)" | xargs)
	assert_equal "$ids" 'nobody nobody nobody nogroup nogroup'
	assert_equal "$(ps -o comm= -p "$parent")" slurmstepd
	release
}

@test "the directories have the names that container hooks mount, and are private" {
	start_step -N2 ending-probe hold
	await_running
	id=$(step_id)
	server=$LAB/spool/n2/pmix.$id
	application=/dev/shm/spmix_appdir_$(id -u nobody)_$id
	assert_equal "$(on n2 stat -c '%F %U' "$server" "$application" | uniq)" 'directory nobody'
	assert_equal "$(on n2 find "$server" "$application" -maxdepth 0 -perm /o=rwx)" ''
	environment_of "$(pgrep --newest --exact ending-probe)" >task
	assert_lines 1 "^PMIX_SERVER_TMPDIR=$LAB/spool/n[12]/pmix\.$id/?\$" task
	assert_lines 1 "^PMIX_NAMESPACE=slurm\.pmix\.$id\$" task
	release
	eventually on n2 test ! -e "$application"
}

@test "another user can reach neither the agent nor the files" {
	start_step -N2 ending-probe hold
	await_running
	other=(on n1 setpriv --reuid=daemon --regid=daemon --clear-groups)
	for path in "$LAB/spool/n1/pmix.$(step_id)" "/dev/shm/spmix_appdir_$(id -u nobody)_$(step_id)" \
		"/proc/$(agent_on n1)/fd"; do
		on n1 test -d "$path"
		"${other[@]}" ls "$path" 2>&1 | grep -q 'Permission denied'
	done
	"${other[@]}" kill -0 "$(agent_on n1)" 2>&1 | grep -q 'not permitted'
	release
}

@test "the clean-up does not follow a user's symbolic link" {
	mkdir precious
	touch precious/file
	step -N1 sh -c 'ln -s "$PWD/precious" "$PMIX_SERVER_TMPDIR/link"'
	assert_status 0
	assert_nothing_left
	[[ -e precious/file ]]
}

@test "the tasks' environment has nothing of ours, and keeps the user's UCX settings" {
	DCONN_BACKEND=ucx UCX_TLS=tcp,self step -N2 env
	assert_status 0
	assert_equal "$(grep -iE '^[^=]*(dconn|ucx)[^=]*=' out | sort -u | xargs)" \
		'DCONN_BACKEND=ucx UCX_TLS=tcp,self'
}

@test "the agent gets only its libraries' variables from the job" {
	PRIVATE=1 UCX_WARN_UNUSED_ENV_VARS=n start_step -N2 ending-probe hold
	await_running
	environment_of "$(agent_on n1)" >agent
	assert_lines 1 '^UCX_WARN_UNUSED_ENV_VARS=n$' agent
	assert_lines 0 '^(PRIVATE|HOME|LD_PRELOAD|SLURM_JOB_ID)=' agent
	release
}

@test "a step works with --export=NONE" {
	step -N2 --export=NONE "$(command -v pmix-probe)" modex
	assert_passed modex 2
}

@test "two steps at once on the same nodes do not mix" {
	allocate -N2 -n2
	start_step --overlap -N2 ending-probe hold
	await_running
	timeout 60 "${AS_USER[@]}" "${SRUN[@]}" --overlap -N2 pmix-probe modex >second
	assert_lines 1 '^ok modex, 2 ranks$' second
	release
}

job_key() {
	step -N2 --ntasks-per-node=2 printenv OMPI_MCA_orte_precondition_transports
	assert_status 0
	assert_lines 4 '^[0-9a-f]{16}-[0-9a-f]{16}$'
	assert_equal "$(sort -u out | wc -l)" 1
	key=$(head -n 1 out)
}

@test "Open MPI's job key is the same on all ranks, and new for each step" {
	allocate -N2 -n4
	job_key
	first=$key
	job_key
	[[ $key != "$first" ]]
}

@test "a user's own job key stays" {
	OMPI_MCA_orte_precondition_transports=0123456789abcdef-0123456789abcdef job_key
	assert_equal "$key" 0123456789abcdef-0123456789abcdef
}
