# Fences and fetching, over tcp and over the relay.

load jobs

# passes NODES RANKS CHECK [ARG]
passes() {
	launch dconn run -N "$1" -n "$2" pmix-probe "${@:3}"
	assert_passed "$3" "$2"
	assert_silent
}

@test "the probes pass" { check_probes tcp 4 8 launch dconn run -N 4 -n 8; }
@test "fences back to back each get their own data" { passes 5 7 overtake; }
@test "a fetch waits for data that is not yet committed" { passes 3 4 early-fetch; }
@test "gets of no rank, a rank past the end or another namespace are refused" { passes 2 4 bad-gets; }

@test "a fence and a fetch carry a megabyte for each rank" {
	passes 3 3 modex 1000000
	passes 3 3 dmodex 1000000
}

@test "a fence over a list completes when the first node has taken no part, and is gone" {
	start dconn run -N 4 pmix-probe without-first
	eventually has_lines 4 '^(running|ok .*)$'
	eventually has_agents 3
	touch go
	finish
	assert_passed without-first 4
	assert_silent
}

@test "a rank that inits again finds the data of a node that has finished meanwhile" {
	start dconn run -N 2 script-probe 'init fence finalize say=running await=go init get=1 finalize' \
		'init put fence await=end finalize'
	await_running
	touch end
	eventually has_agents 1
	touch go
	finish
	assert_status 0
	assert_lines 1 '^get (PMIX_)?SUCCESS$'
}

@test "a fetch from a node that has finished and gone gives its data" {
	start dconn run -N 2 pmix-probe fetch-from-gone
	await_running
	eventually has_agents 1
	touch go
	finish
	assert_passed fetch-from-gone 2
	assert_silent
}

@test "a fence times out, for the late rank too, and the next works" {
	start dconn run -N 4 pmix-probe timeout
	eventually has_lines 3 '^timed out$'
	touch go
	finish
	assert_passed timeout 4
	assert_lines 4 '^timed out$'
}

@test "with no backend, the launcher relays; with fallback off, the step ends" {
	mkdir empty
	export DCONN_BACKEND_DIR=$PWD/empty DCONN_BACKEND=tcp
	DCONN_REPORT=yes launch dconn run -N 3 pmix-probe modex
	assert_passed modex 3
	assert_lines 1 'connections: [1-9][0-9]* over relay' err
	DCONN_FALLBACK=no launch dconn run -N 3 pmix-probe modex
	assert_status 1
	assert_ended_by 'node[0-2] has no usable backend \(tcp: .*empty/tcp.so'
}
