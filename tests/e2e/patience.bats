# What must not end a job.
# lab: -N 3
# idle
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

export DCONN_LOST_AFTER=3

start_fences() {
	start_step -N3 ending-probe until-told
	await_running
}

# The job runs on for longer than a verdict would take, and then ends well.
assert_survives() {
	hold_for 4
	touch go
	finish
	assert_passed until-told 3
}

@test "a job that waits for nobody survives a long cut, and sends nothing" {
	start_step -N3 ending-probe hold
	await_running
	hold_for 3
	before=$(segments_sent n1 "$(agent_on n1)")
	cut_off n2
	hold_for 6
	assert_equal "$(segments_sent n1 "$(agent_on n1)")" "$before"
	reconnect
	touch go
	finish
	assert_passed hold 3
	assert_silent
}

@test "a job in the middle of fences survives scontrol suspend" {
	start_fences
	job=$(squeue --noheader --format=%i)
	scontrol suspend "$job"
	hold_for 8
	assert_equal "$(ps --no-headers -o state "$(agent_on n2)")" T
	scontrol resume "$job"
	assert_survives
	assert_lines 0 'is lost' err
}

@test "a job in the middle of fences survives a stopped srun, and a short cut meanwhile" {
	DCONN_LOST_AFTER=9 start_fences
	kill -STOP "$(launcher_pid)"
	cut_off n2
	hold_for 4
	reconnect
	hold_for 7
	kill -CONT "$(launcher_pid)"
	assert_survives
	assert_silent
}

@test "a cut that heals before the limit costs a warning" {
	DCONN_LOST_AFTER=9 start_fences
	cut_off n3
	eventually has_lines 1 'dconn: ' err
	reconnect
	assert_survives
	assert_says 'n3 has gone silent while n1 waits for it; still waiting'
}

@test "a watched job survives scontrol suspend, and then a stopped srun while a node finishes" {
	DCONN_WATCH=yes start_step -N3 script-probe 'init fence say=running await=go finalize' \
		'init fence await=early finalize' 'init fence await=go finalize'
	await_running
	job=$(squeue --noheader --format=%i)
	scontrol suspend "$job"
	hold_for 6
	scontrol resume "$job"
	kill -STOP "$(launcher_pid)"
	touch early
	hold_for 8 # the node gives up telling srun of its exit
	kill -CONT "$(launcher_pid)"
	hold_for 4
	touch go
	finish
	assert_status 0
	assert_lines 0 'is lost' err
}

@test "a rank that is late for a fence does not make its node lost" {
	step -N3 sh -c '[ "$SLURM_PROCID" != 1 ] || hold_for 6; exec pmix-probe modex'
	assert_passed modex 3
	assert_silent
}

@test "an agent that sleeps through the last fence, and its parent's end, still completes it" {
	DCONN_LOST_AFTER=60 start_step -N2 script-probe 'init fence say=running await=go fence finalize' \
		'init fence fence finalize'
	await_running
	hold_for 1.5
	agent=$(agent_on n2)
	kill -STOP "$agent"
	touch go
	hold_for 3
	kill -CONT "$agent"
	finish
	assert_status 0
	assert_lines 4 '^fence (PMIX_)?SUCCESS$'
	assert_silent
}

@test "a node that is slow to load its backend is late, not lost" {
	mkdir backends
	cc -shared -fPIC -o backends/tcp.so -x c - -x none \
		-Wl,--no-as-needed,-rpath,"$(backend_dir)" "$(backend_dir)/tcp.so" <<-'END'
		#include <unistd.h>
		__attribute__((constructor)) static void dawdle(void)
		{
			char host[64] = "";
			gethostname(host, sizeof(host));
			sleep(host[1] == '2' ? 6 : 0);
		}
	END
	DCONN_BACKEND_DIR=$PWD/backends DCONN_BACKEND=tcp DCONN_FALLBACK=no step -N3 pmix-probe modex
	assert_passed modex 3
	assert_silent
}

@test "a slow relay is not silence" {
	firewall 'reject with tcp reset' n1 n2
	tc qdisc add dev n2 root tbf rate 4mbit burst 32kb latency 100ms
	step -N2 pmix-probe modex 1500000
	tc qdisc del dev n2 root
	assert_passed modex 2
	assert_says 'relaying through srun'
}

@test "a node whose session was reset outlasts another's pause" {
	DCONN_LOST_AFTER=12 start_fences
	reset_sideband n3
	agent=$(agent_on n2)
	kill -STOP "$agent"
	hold_for 8.5
	kill -CONT "$agent"
	assert_survives
	assert_says 'n2 has gone silent'
}
