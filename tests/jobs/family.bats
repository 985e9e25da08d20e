# Connect, groups and spawn.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

# passes NODES RANKS CHECK [ARG]...
passes() {
	launch dconn run -N "$1" -n "$2" family-probe "${@:3}"
	assert_passed "$3" "$2"
}

# refused STATUS REGEX COUNT PROGRAM: the caller gets the status, the user the cause, and no more.
refused() {
	passes 2 2 spawns "${@:3}"
	assert_lines 1 "^spawn: $1\$"
	assert_says "rank 0 of step [0-9]+ cannot spawn .*: $2"
	assert_lines 1 . err
	assert_lines 0 'ending step' err
}

@test "connect and groups, on one node and on several" {
	for nodes in 1 3; do
		rm -f last-has-come
		passes "$nodes" 5 connect
		passes "$nodes" 5 group
		assert_silent
	done
}

@test "connect and construct keep their time limits" { passes 3 3 time-limits; }
# On one node libpmix keeps the limit, and on the other the agent.
@test "every rank of a node hears that a fence has failed" {
	passes 2 6 fence-fails
}

@test "a required directive that we lack, and a stranger, are refused" { passes 2 2 refusals; }

@test "children get their arguments, environment and directory, and meet their parents" {
	passes 2 3 spawn
	assert_lines 1 '^ok child-apps, 3 ranks$'
	assert_silent
}

@test "directives set the directory and variables, and an application's own win" {
	passes 1 1 directives
	assert_equal "$(grep -v '^ok' out | sort | tr '\n' ,)" '/etc,/usr/bin,app a,app b,env,job,'
}

@test "the only host is this machine" {
	passes 1 1 spawns-on 3 "localhost,node0,$HOSTNAME"
	assert_lines 3 '^rank [012]: here$'
	passes 1 1 spawns-on 1 elsewhere
	assert_lines 1 '^spawn: -179$'
	assert_says 'elsewhere is not this machine'
	for hosts in 'node0,' node0:0 :2; do
		passes 1 1 spawns-on 1 "$hosts"
		assert_lines 1 '^spawn: -27$'
		assert_says 'is no list of HOST or HOST:SLOTS'
	done
}

@test "children spawn in their turn" {
	passes 1 1 generations 2
	assert_lines 2 '^ok child-generations, 2 ranks$'
}

@test "a bad spawn is an error to the caller, who lives on" {
	touch plain
	refused -190 'no-such-program is not found on node[01]' 2 no-such-program
	refused -177 './plain is not executable' 1 ./plain
	PROBE_DIR=/no/dir refused -233 'the directory /no/dir cannot be entered' 1 true
	refused -234 '70000 ranks are more than' 70000 true
	refused -27 'each application needs a rank' 0 true
	passes 1 1 too-large
	assert_lines 1 '128 KiB or more$' err
	assert_lines 1 'exceed 1 MiB$' err
}

@test "the launcher waits for children, and gives their status" {
	start dconn run family-probe spawns 1 sh -c 'await_file go; echo late; exit 7'
	eventually has_lines 1 '^ok spawns'
	eventually has_agents 1
	touch go
	finish
	assert_status 7
	assert_lines 1 '^late$'
}

@test "a child that aborts ends its parent, with its status" {
	launch dconn run -N2 family-probe spawns-and-stays 2 family-probe child-aborts
	assert_status 42
	assert_lines 1 'aborted with status 42: "the child gives up"; ending step' err
	assert_lines 1 'which rank 0 of step [0-9]+ spawned, has failed while connected' err
}

@test "a child that leaves without PMIx_Finalize ends its parent" {
	launch dconn run family-probe spawns-and-stays 1 family-probe child-crashes
	assert_status 1
	assert_ended_by 'has failed while connected'
}

@test "so does one that has disconnected from its own child alone" {
	launch dconn run family-probe spawns-and-stays 1 family-probe child-disowns-and-crashes
	assert_status 3
	assert_ended_by 'has failed while connected'
}

@test "with --no-kill the parent goes on" {
	start dconn run --no-kill family-probe spawns-and-stays 1 family-probe child-aborts
	eventually has_lines 1 'aborted with status 42' err
	eventually has_agents 1
	touch go
	finish
	assert_status 42
	assert_lines 1 '^ok spawns-and-stays'
}

@test "a get from a child's lost rank fails, while that rank's neighbour waits for the parent" {
	launch dconn run --no-kill family-probe gets-from-lost
	assert_lines 1 '^ok gets-from-lost'
	assert_status 3
}

@test "a spawn that timed out while the launcher was stopped runs nothing afterwards" {
	start dconn run family-probe spawns-when-told 2 touch ran
	await_running
	kill -STOP "$(launcher_pid)"
	touch go
	eventually has_lines 1 '^refused$' || true
	kill -CONT "$(launcher_pid)"
	hold_for 1 # in which the children would run
	touch end
	finish
	assert_passed spawns-when-told 1
	[[ ! -e ran ]]
}

@test "a child that has disconnected fails alone" {
	launch dconn run -N2 family-probe outlives
	assert_status 3
	assert_lines 1 '^ok outlives, 2 ranks$'
	assert_silent
}

@test "nothing waits for ever for a child that does not come" { passes 2 2 stood-up; }

@test "a parent that is ended takes its children along" {
	start dconn run family-probe spawns-and-stays 2 sleep 600
	await_running
	kill -TERM "$(launcher_pid)"
	finish
	assert_status 143
	nothing_runs
}

@test "so does a launcher that is ended while it waits for them" {
	start dconn run family-probe spawns 1 sleep 600
	eventually has_lines 1 '^ok spawns'
	kill -TERM "$(launcher_pid)"
	finish
	((status == 0 || status == 143)) # the signal may find the parent's rank ending
	nothing_runs
}

@test "so does a launcher that is killed" {
	start dconn run family-probe spawns-and-stays 2 sleep 600
	await_running
	kill -KILL "$(launcher_pid)"
	finish
	eventually nothing_is_left
}
