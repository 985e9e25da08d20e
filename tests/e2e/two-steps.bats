# Steps of one job, each with its own srun, find each other.
# lab: -N 3 -c 4 -s SchedulerParameters=bf_interval=1
# conda
# shellcheck disable=SC2154 # ask sets asked
# shellcheck disable=SC2030,SC2031 # each test sets its own limit

load cluster
load asking

export OMPI_MCA_mpi_yield_when_idle=1

declare -gA pids

# beside NAME ARGUMENT...: starts an srun, into the files NAME and NAME.err.
beside() {
	timeout --foreground --kill-after=5 40 "${AS_USER[@]}" "${SRUN[@]}" --overlap "${@:2}" \
		</dev/null >"$1" 2>"$1.err" 3>&- &
	pids[$1]=$!
}

# probe NAME NODES STEP...: two ranks on each of those nodes.
probe() {
	local count
	count=$(scontrol show hostnames "$2" | wc -l)
	beside "$1" -w "$2" -N"$count" -n$((2 * count)) steps-probe run "${@:3}"
}

srun_of() { pgrep --parent "${pids[$1]}"; }

# ended NAME: waits for it, and makes its output and status the test's.
ended() {
	status=0
	wait "${pids[$1]}" || status=$?
	cp "$1" out
	cp "$1.err" err
}

# printed NAME LINE...: it has succeeded with these results.
printed() {
	ended "$1"
	assert_status 0
	diff -u <(printf '%s\n' "${@:2}") <(grep -v '^ok run' out)
}

silently_printed() {
	printed "$@"
	assert_equal "$(<err)" ''
}

# couple PROBE: the client starts first, and looks the port up until it is there.
couple() {
	allocate -N3 --ntasks-per-node=2
	beside client -w n2,n3 -N2 -n3 "$1" joins 7
	beside server -w n1,n2 -N2 -n4 "$1" serves 7
	ended client
	assert_passed joins 3
	assert_silent
	ended server
	assert_passed serves 4
	assert_silent
}

@test "two sruns of Open MPI publish, look up, connect, exchange data and disconnect" { couple mpi-probe; }
@test "so do two of Open MPI 5" { couple openmpi5-probe; }
@test "so do two of MPICH 5" { MPIR_CVAR_CH4_NETMOD=ofi couple mpich5-probe; }

# Whether so many ranks of the job wait in MPI_Comm_connect.
are_connecting() {
	(($("${AS_USER[@]}" dconn status --json |
		jq -s '[.[].states[] | select(.text | test("Lookup")).rank_count] | add // 0') == $1))
}

# queue PROBE: a client that is cancelled while it waits, and then three at once, of two steps.
queue() {
	allocate -N3 --exclusive
	beside server -w n1 -N1 -n1 "$1" hosts 3
	beside gone -w n2 -N1 -n1 "$1" visits
	eventually are_connecting 1
	kill "$(srun_of gone)"
	ended gone
	beside one -w n2 -N1 -n1 "$1" visits
	beside two -w n2,n3 -N2 -n2 "$1" visits
	eventually are_connecting 3
	touch go
	silently_printed server 'ok hosts, 1 ranks'
	silently_printed one 'ok visits, 1 ranks'
	silently_printed two 'ok visits, 2 ranks'
}

@test "clients of Open MPI that wait at one port are served in turn, less one that was cancelled" { queue mpi-probe; }
@test "so are those of Open MPI 5" { queue openmpi5-probe; }

@test "a client of Open MPI gets an error when its server ends, or has ended" {
	allocate -N3 --exclusive
	for program in mpi-probe openmpi5-probe; do
		rm -f port go
		beside server -w n1 -N1 -n1 $program hosts 0
		beside early -w n2 -N1 -n1 $program visits
		eventually are_connecting 1
		touch go
		ended server
		beside late -w n2 -N1 -n1 $program visits
		for name in early late; do
			ended $name
			assert_lines 1 '^FAIL the connect$'
			assert_says 'rank 0 of .* connects to a port that no running step of its job has opened'
		done
	done
}

# part PROBE SERVER CLIENT
part() {
	rm -f port go
	beside server -w n1 -N1 -n1 "$1" parts "server $2"
	eventually test -L port
	beside client -w n2 -N1 -n1 "$1" parts "$3"
	ended client
	assert_status 3
}

@test "Open MPI gets an error in a receive from a step that fails, but not once it has disconnected" {
	allocate -N3 --exclusive
	for library in mpi-probe openmpi5-probe; do
		part $library receives dies
		ended server
		assert_failed
		part $library disconnects 'disconnects dies'
		touch go
		ended server
		assert_passed parts 1
		assert_silent
	done
}

@test "a name is found from when it is published until it is withdrawn, read or its step ends" {
	allocate -N3 --exclusive
	probe a n1 publish=x:1 publish-once=y:2 publish-lasting=z:3 publish-in-step=own:4 publish=w:5 \
		touch=1 await=2 lookup=y unpublish=x touch=3 await=4
	probe b n2,n3 await=1 lookup=x lookup=y lookup=y lookup=own publish=b:6 touch=2 await=3 \
		lookup=x lookup=w touch=4 await=5 lookup=w lookup=z
	ended a
	assert_lines 1 '^lookup=y: not found$'
	touch 5
	silently_printed b 'lookup=x: 1' 'lookup=y: 2' 'lookup=y: not found' 'lookup=own: not found' \
		'publish=b:6: ok' 'lookup=x: not found' 'lookup=w: 5' 'lookup=w: not found' 'lookup=z: 3'
}

@test "a lookup waits for a step that has yet to start, and each step may have its own name" {
	allocate -N3 --exclusive
	probe a n1 publish=same:a lookup=late touch=1 wait-for=late lookup=same touch=2
	eventually test -e 1
	probe b n2 publish=same:b publish=late:here lookup=same await=2
	silently_printed a 'publish=same:a: ok' 'lookup=late: not found' 'wait-for=late: here' 'lookup=same: a'
	silently_printed b 'publish=same:b: ok' 'publish=late:here: ok' 'lookup=same: b'
}

@test "three steps connect, read each other's data, fence, make a group and disconnect" {
	allocate -N3 --exclusive
	calls=(with=@a with=@b with=@c connect read fence group disconnect)
	probe a n1,n2 announce=@a "${calls[@]}"
	probe b n2,n3 announce=@b "${calls[@]}"
	probe c n3 announce=@c "${calls[@]}"
	for name in a b c; do silently_printed $name {connect,read,fence,group,disconnect}': ok'; done
}

@test "spawned steps of two sruns meet, also once their parents have ended" {
	allocate -N3 --ntasks-per-node=4
	calls=(await=go with=@a with=@b connect read disconnect)
	beside a -N1 -n1 family-probe spawns 2 sh -c "exec steps-probe run announce=@a publish=x:1 ${calls[*]}"
	beside b -N1 -n1 family-probe spawns 2 sh -c "exec steps-probe run announce=@b wait-for=x ${calls[*]}"
	eventually test -L @a -a -L @b
	touch go
	for name in a b; do
		ended $name
		assert_status 0
		assert_lines 3 '^(connect|read|disconnect): ok$'
		assert_silent
	done
}

@test "steps in different components of a heterogeneous job meet" {
	allocate -w n3 -n2 : -w 'n[1-2]' -N2 -n4
	calls=(with=@a with=@b connect read disconnect)
	beside a --het-group=0 -n2 steps-probe run announce=@a wait-for=x "${calls[@]}"
	beside b --het-group=1 -n4 steps-probe run announce=@b publish=x:1 "${calls[@]}"
	silently_printed a 'wait-for=x: 1' {connect,read,disconnect}': ok'
	silently_printed b 'publish=x:1: ok' {connect,read,disconnect}': ok'
}

@test "dconn status takes a heterogeneous step by the name of any component, also if squeue hides it" {
	allocate -w n3 -n2 : -w n1 -n2 : -w n2 -n2
	beside a --het-group=1,2 -n1 await_file go
	eventually has_agents 2
	for name in "$SLURM_JOB_ID"{,.0,+1.0} $((SLURM_JOB_ID + 1)).0 $((SLURM_JOB_ID + 2)){,.0} ''; do
		await_answer "^step $SLURM_JOB_ID.0: 2 ranks on 2 nodes" ${name:+"$name"}
	done
	# As under stepmgr, this squeue shows no steps.
	# shellcheck disable=SC2016 # the script expands it
	printf '#!/bin/sh\n[ "$1" = --steps ] || exec %s "$@"\n' "$(command -v squeue)" >squeue
	chmod 755 squeue
	PATH=$PWD:$PATH await_answer "^step $SLURM_JOB_ID.0: 2 ranks on 2 nodes"
	touch go
	ended a
}

# send_to SOCKET COUNT [SECONDS]: so many bytes, and it stays for so long.
send_to() {
	# shellcheck disable=SC2016 # Perl's
	"${AS_USER[@]}" perl -MIO::Socket::UNIX -e '$SIG{PIPE} = "IGNORE"; $| = 1;
		$to = IO::Socket::UNIX->new($ARGV[0]) or die "$!\n";
		print $to "x" x $ARGV[1]; print "sent\n"; sleep $ARGV[2]' "$1" "$2" "${3:-0}"
}

@test "a monitor's socket survives bad input, and refuses another user, also through slurmd" {
	local socket another=(setpriv --reuid=daemon --regid=daemon --clear-groups)
	allocate -N1
	beside a -N1 -n1 steps-probe run touch=1 await=2
	eventually test -e 1
	socket=$(echo "$LAB"/spool/*/"dconn.$SLURM_JOB_ID.0")
	for count in 0 3 8 9 100 520 1000000; do send_to "$socket" $count; done
	send_to "$socket" 20 4 >held 3>&- &
	eventually has_lines 1 sent held
	await_answer '1 0 n[0-9] running' "$SLURM_JOB_ID.0"
	kill -0 $! # it was answered while that connection was open

	(AS_USER=("${another[@]}") && ! send_to "$socket" 1 2>refusal)
	assert_lines 1 'Permission denied' refusal
	# This squeue gives the job to the other user, so the command itself does not refuse.
	printf '#!/bin/sh\n%s "$@" --user=nobody | sed "s/|%s$/|%s/"\n' \
		"$(command -v squeue)" "$(id -u nobody)" "$(id -u daemon)" >squeue
	chmod 755 squeue
	ASKER=${another[*]} PATH=$PWD:$PATH ask "$SLURM_JOB_ID.0"
	assert_refusal 'step [0-9.]+ does not use dconn'
	chmod 666 "$socket" # the monitor also asks the kernel who has connected
	ASKER=${another[*]} PATH=$PWD:$PATH ask "$SLURM_JOB_ID.0"
	assert_refusal 'step [0-9.]+ (does not answer|does not use dconn)'
	touch 2
	ended a
	assert_passed run 1
	assert_silent
}

@test "twelve steps at once find each other's names, with one port each, beside one without dconn" {
	local calls=() lines=() i idle own
	allocate -N3 --exclusive
	idle=$(ss -Hltn | wc -l)
	beside other --mpi=none -N2 -n2 sh -c 'touch 0; await_file go'
	eventually test -e 0
	own=$(($(ss -Hltn | wc -l) - idle)) # Slurm's ports for each srun
	for i in {1..12}; do calls+=("wait-for=k$i") lines+=("wait-for=k$i: $i"); done
	for i in {1..12}; do probe "s$i" n$((i % 3 + 1)) "publish=k$i:$i" "${calls[@]}" "touch=$i" await=go; done
	for i in {1..12}; do eventually test -e "$i"; done
	assert_equal "$(ss -Hltn | wc -l)" $((idle + own + 12 * (own + 1)))
	touch go
	for i in {1..12}; do silently_printed "s$i" "publish=k$i:$i: ok" "${lines[@]}"; done
	ended other
}

@test "a step is found when its first node has finished" {
	allocate -N3 --exclusive
	# shellcheck disable=SC2016 # the ranks expand it
	beside a -N2 -n2 -w n1,n2 sh -c '[ "$SLURM_PROCID" = 0 ] || exec script-probe "init publish say=running await=done finalize"'
	eventually has_lines 1 '^running$' a
	eventually has_agents 1
	DCONN_LOG=info beside c -N1 -n1 steps-probe run lookup=none touch=done
	printed c 'lookup=none: not found'
	assert_lines 1 "a session with slurm.pmix.$SLURM_JOB_ID.0 begins" err
	ended a
	assert_status 0
}

@test "when a step ends or dies, the other's calls fail, and it goes on" {
	allocate -N3 --exclusive
	for how in leave die; do
		for order in 'a b' 'b a'; do # either may be the one that keeps the barrier
			rm -f @? 1
			for name in $order; do
				if [[ $name == a ]]; then
					probe a n1 announce=@a with=@a with=@b connect touch=1 disconnect fence
				else
					probe b n2,n3 announce=@b with=@a with=@b connect await=1 $how
				fi
				eventually test -L "@$name"
			done
			printed a 'connect: ok' 'disconnect: unreachable' 'fence: unreachable'
			assert_lines 0 'ending step' err
			ended b
		done
	done
}

@test "when the other srun is killed, a call that waits for it fails" {
	allocate -N3 --exclusive
	export DCONN_LOST_AFTER=3
	probe b n2 announce=@b with=@a with=@b connect await=never
	probe a n1 announce=@a with=@a with=@b connect touch=1 disconnect
	eventually test -e 1
	kill -KILL "$(srun_of b)"
	printed a 'connect: ok' 'disconnect: unreachable'
	ended b
}

@test "when the other step's only node dies, a connect fails" {
	allocate -N3 --exclusive
	export DCONN_LOST_AFTER=2
	probe b n2 announce=@b publish=x:1 touch=1 await=never
	probe a n1 announce=@a wait-for=x with=@a with=@b await=2 connect
	eventually has_lines 1 '^wait-for' a
	kill -STOP "$(agent_on n2)"
	touch 2
	ended a
	assert_status 0
	assert_lines 1 '^connect: (refused|unreachable)$' # the agent may answer as its step ends
	ended b
	assert_failed
	assert_lines 1 '^dconn: .*n2.*; ending step' err
}

@test "a stopped srun delays no publish, and fails a connect only after the limit" {
	allocate -N3 --exclusive
	export DCONN_LOST_AFTER=4
	probe b n2 announce=@b touch=1 with=@a with=@b await=3 wait-for=x connect await=never
	eventually test -e 1
	kill -STOP "$(srun_of b)"
	probe a n1 announce=@a with=@a with=@b publish=x:1 touch=2 connect touch=4 await=5 fence
	eventually test -e 2
	kill -CONT "$(srun_of b)"
	touch 3
	eventually test -e 4
	kill -STOP "$(srun_of b)"
	touch 5
	printed a 'publish=x:1: ok' 'connect: ok' 'fence: unreachable'
	assert_says 'the launcher of slurm.pmix.[0-9.]+ has not answered for 4 s'
	kill -CONT "$(srun_of b)"
	touch never
	printed b 'wait-for=x: 1' 'connect: ok'
	assert_silent
}

@test "the names of a stopped srun are found again once it goes on" {
	allocate -N3 --exclusive
	export DCONN_LOST_AFTER=1
	probe b n2 announce=@b publish=x:1 with=@a with=@b connect await=2
	probe a n1 announce=@a wait-for=x with=@a with=@b connect await=1 fence wait-for=x touch=2
	for name in a b; do eventually has_lines 1 '^connect' $name; done
	kill -STOP "$(srun_of b)"
	touch 1
	eventually has_lines 1 '^fence' a
	kill -CONT "$(srun_of b)"
	printed a 'wait-for=x: 1' 'connect: ok' 'fence: unreachable' 'wait-for=x: 1'
	printed b 'publish=x:1: ok' 'connect: ok'
}

@test "a connect that has timed out fails for the late step too, and the next one works" {
	allocate -N3 --exclusive
	probe a n1 announce=@a with=@a with=@b connect-briefly touch=1 connect
	probe b n2 announce=@b with=@a with=@b await=1 connect-briefly connect
	for name in a b; do silently_printed $name 'connect-briefly: timed out' 'connect: ok'; done
}

@test "a reset connection between two sruns loses nothing" {
	allocate -N3 --exclusive
	probe a n1 announce=@a with=@a with=@b connect touch=1 await=2 publish=x:1 read disconnect
	probe b n2 announce=@b with=@a with=@b connect wait-for=x read disconnect
	eventually test -e 1
	[[ $(ss -HKt state established src ctl dst ctl) ]] # only the sruns are connected within this host
	touch 2
	silently_printed a {connect,publish=x:1,read,disconnect}': ok'
	silently_printed b 'connect: ok' 'wait-for=x: 1' {read,disconnect}': ok'
}

@test "a step of another job is not found, and a wait for it gets a line" {
	eventually cluster_is_idle
	probe a n1 announce=@a publish=x:1 touch=1 await=2
	probe b n2 announce=@b await=1 lookup=x with=@a with=@b connect wait-for=x
	eventually has_lines 2 'steps of other jobs and other users cannot be reached$' b.err
	assert_lines 1 'names slurm.pmix.[0-9.]+, which is no running step of its job' b.err
	assert_lines 1 'rank 0 of .* has waited 10 s for a step of its job to publish "x"' b.err
	diff -u <(printf '%s\n' 'lookup=x: not found' 'connect: refused') b
	touch 2
	silently_printed a 'publish=x:1: ok'
	kill "$(srun_of b)"
	ended b
}

@test "a step that uses no names asks nothing of Slurm, and one that does asks once" {
	allocate -N3 --exclusive
	probe b n2 touch=1 await=2
	eventually test -e 1
	sdiag --reset
	probe a n1 announce=@a with=@a connect fence
	silently_printed a 'connect: ok' 'fence: ok'
	assert_equal "$(sdiag | grep -c REQUEST_JOB_STEP_INFO)" 0
	probe a n1 lookup=x lookup=x lookup=y
	ended a
	assert_equal "$(sdiag | grep -Ec 'REQUEST_JOB_STEP_INFO .* count:1 ')" 1
	touch 2
	ended b
}
