# For the test files that run on a cluster: steps, firewalls, and a check that nothing is left.
# shellcheck shell=bash

load helpers

SRUN=(srun --mpi=pmix_dconn)

setup() { enter_test_folder; }

# Whatever a test did, and however its step ended, the nodes must be clean afterwards.
teardown() {
	export SLURM_CONF=$LAB/etc/slurm.conf # a test's own goes with its folder
	reconnect
	leave_test_folder
	lift_firewall
	squeue --noheader --format=%A | xargs --no-run-if-empty scancel
	eventually cluster_is_idle && assert_nothing_left
}

# slurm_since SERIES: whether the Slurm under test is that series, such as 23.11, or a later one.
slurm_since() { printf '%s\n' "$1" "$(slurmd -V | cut -d' ' -f2)" | sort --version-sort --check=quiet; }

# The line for plugstack.conf, less its node. Slurm loads only a plugin built with its own headers.
slow_spank() {
	local slurmd
	slurmd=$(realpath "$(command -v slurmd)")
	cc -shared -fPIC -I"${slurmd%/*/*}/include" -o slow-spank.so "$BATS_TEST_DIRNAME/probes/slow-spank.c"
	echo "required $PWD/slow-spank.so"
}

# on HOST COMMAND...
on() {
	if [[ $1 == ctl ]]; then "${@:2}"; else "$LAB/on" "$@"; fi
}

cluster_is_idle() { [[ -z $(squeue --noheader) ]]; }

# A job that finds its nodes still in use waits for the scheduler's next round.
start_step() {
	[[ ${SLURM_JOB_ID-} ]] || eventually cluster_is_idle
	start "${SRUN[@]}" "$@"
}

step() {
	start_step "$@"
	finish
}

# allocate OPTION...: later steps of the test run inside this allocation.
allocate() {
	local components
	SLURM_JOB_ID=$("${AS_USER[@]}" salloc --no-shell "$@" 2>&1 3>&- |
		sed -n 's/.*Granted job allocation //p')
	[[ $SLURM_JOB_ID ]]
	export SLURM_JOB_ID
	components=$(squeue --noheader | wc -l)
	((components == 1)) || export SLURM_HET_SIZE=$components
}

# JOB.STEP of the one step that runs.
step_id() { squeue --noheader --steps --format=%i; }

agent_on() { pgrep --exact --ns "$(cat "$LAB/pid/$1")" --nslist net dconn-agent; }

# listeners HOST PID: ADDRESS:PORT of each TCP socket that the process listens on.
listeners() { on "$1" ss -Hltnp | awk -v owner="pid=$2," 'index($0, owner) { print $4 }'; }

# firewall 'reject with tcp reset'|drop NODE...: stops these nodes' connections to each other.
# srun and slurmctld still reach them, and so do Slurm's own messages from node to node.
firewall() {
	local verdict=$1 node
	shift
	for node; do
		firewalled+=("$node")
		on "$node" nft -f - <<-END
			table inet test {
				chain input {
					type filter hook input priority 0
					iif lo accept
					ip saddr ctl accept
					tcp dport != 6818 tcp flags == syn $verdict
				}
			}
		END
	done
}

# keep_from_joining NODE...
keep_from_joining() {
	local node
	for node; do
		firewalled+=("$node")
		# slurmstepd's connection for the output is made first.
		on "$node" nft 'add table inet test
			add set inet test first { type inet_service; size 1; flags dynamic; }
			add chain inet test output { type filter hook output priority 0; }
			add rule inet test output meta skuid nobody ip daddr ctl add @first { tcp dport } accept
			add rule inet test output meta skuid nobody ip daddr ctl drop'
	done
}

lift_firewall() {
	local node
	for node in "${firewalled[@]}"; do on "$node" nft delete table inet test; done
	firewalled=()
}

# cut_off NODE...: pulls their cables.
cut_off() {
	local node
	for node; do
		ip link set "$node" down
		cut+=("$node")
	done
}

reconnect() {
	local node
	for node in "${cut[@]}"; do ip link set "$node" up; done
	cut=()
}

# Resets the connection between the node's agent and the head, and no other.
reset_sideband() {
	local ours theirs
	read -r ours theirs < <(on "$1" ss -Htnp dst ctl | awk '/dconn-agent/ { print $4, $5 }')
	[[ $(on "$1" ss -HKt src "$ours" dst "$theirs") ]]
}

# segments_sent HOST PID: one count for each of the process's TCP connections.
segments_sent() { on "$1" ss -HOtnpi | grep -F "pid=$2," | grep -o ' data_segs_out:[0-9]*' | sort; }

# touch_and_await_send FILE NODE: makes the file, and waits until that node's agent has sent more.
touch_and_await_send() {
	local before
	before=$(segments_sent "$2" "$(agent_on "$2")")
	touch "$1"
	eventually has_sent_since "$2" "$before"
}

has_sent_since() { [[ $(segments_sent "$1" "$(agent_on "$1")") != "$2" ]]; }

leftover_files() {
	local spool
	for spool in "$LAB"/spool/*; do
		find "/proc/$(<"$LAB/pid/${spool##*/}")/root/tmp" -mindepth 1 -maxdepth 1
	done
	find "$LAB/spool" -mindepth 2 -maxdepth 2 \( -name '*pmix*' -o -name 'dconn.*' \)
}

leftovers() {
	pgrep --list-full --uid nobody || true
	pgrep --list-full 'dconn|stepd' || true
	leftover_files
}

nothing_is_left() { [[ -z $(leftovers) ]]; }

assert_nothing_left() {
	eventually nothing_is_left && return
	leftovers
	leftover_files | xargs rm -rf # or every later test would fail too
	return 1
}
