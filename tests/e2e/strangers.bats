# Whoever connects to a step's ports without its secret is cut off, and the job does not notice.
# lab: -N 3
# idle

load cluster

# srun has several ports. The head's is the one that an agent is connected to.
head_port() {
	local agent
	agent=$(agent_on n1)
	on n1 ss -Htnp state established dst ctl | awk -v owner="pid=$agent," '
		index($0, owner) { sub(/.*:/, "", $4); print $4 }'
}

backend_port() { listeners n2 "$(agent_on n2)" | sed -n '/^127\./!s/.*://p' | sort -u; }
libpmix_port() { listeners n2 "$(agent_on n2)" | sed -n 's/^127\..*://p'; }

# visit FROM HOST PORT SECONDS FILE: sends the file, then waits that long for the other end to close.
visit() {
	# shellcheck disable=SC2016 # the inner shell expands them
	on "$1" timeout "$4" bash -c '
		exec 5<>"/dev/tcp/$1/$2" || exit
		cat "$3" >&5 2>/dev/null
		cat <&5 >/dev/null 2>&1
		exit 0' - "$2" "$3" "$5" || fail "$2:$3 kept a connection that sent \"$5\", or refused it"
}

# is_cut_off FROM HOST PORT SECONDS
is_cut_off() {
	local file pid pids=()
	: >silence
	printf x >one-byte
	yes 'GET / HTTP/1.0' | head -c 100000 >junk
	head -c 4096 /dev/zero >zeros
	tr '\0' '\377' <zeros >huge-length
	tr '\0' '\177' <zeros >huge-signed-length
	for file in silence one-byte junk zeros huge-length huge-signed-length; do
		visit "$@" $file 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
}

start_job() {
	JOB_LIMIT=120 start_step -N3 "$@"
	await_running
}

assert_job_undisturbed() {
	touch go
	finish
	assert_passed hold 3
	assert_lines 0 . err
}

# The limits are 10 s for our ports and about 20 s for libpmix's; the rest is for a busy machine.
@test "junk, a huge length or silence on the head's port closes that connection alone" {
	start_job ending-probe hold
	is_cut_off n3 ctl "$(head_port)" 15
	assert_job_undisturbed
}

@test "junk, a huge length or silence on the tcp backend's port closes that connection alone" {
	start_job ending-probe hold
	is_cut_off n3 n2 "$(backend_port)" 15
	assert_job_undisturbed
}

@test "junk, a huge length or silence on libpmix's port closes that connection alone" {
	start_job ending-probe hold
	is_cut_off n2 127.0.0.1 "$(libpmix_port)" 50
	touch go
	finish
	assert_passed hold 3
	assert_silent
}

# crowd HOST PORT: holds 300 silent connections open, until the job has ended.
crowd() {
	# shellcheck disable=SC2016 # the inner shell expands them
	on n3 timeout 30 bash -c '
		for _ in {1..300}; do exec {fd}<>"/dev/tcp/$1/$2"; done
		echo ready >>crowds
		until grep -q ^ok out; do sleep 0.1; done' - "$@"
}

@test "a crowd of silent connections keeps no node from connecting" {
	start_job ending-probe hold
	: >crowds
	crowd ctl "$(head_port)" 3>&- &
	pids=($!)
	crowd n2 "$(backend_port)" 3>&- &
	pids+=($!)
	eventually has_lines 2 ready crowds
	assert_job_undisturbed
	wait "${pids[@]}"
}
