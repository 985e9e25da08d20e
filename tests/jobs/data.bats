# What ranks put and get, by each kind of store that a client can have.

load jobs

# The clients that read a shared store, if the installed libpmix has one, and those that keep copies.
SHARING=(built pmix3)
KEEPING=(hash)

# run_as CLIENT NODES RANKS COMMAND...
run_as() {
	local client=(env)
	case $1 in
	pmix3) client=("${AS_PMIX3[@]}") ;;
	hash) client=(env PMIX_MCA_gds=hash) ;;
	esac
	rm -f committed.* churned
	launch dconn run -N "$2" -n "$3" "${client[@]}" "${@:4}"
}

# passes CLIENT NODES RANKS CHECK [ARG]...
passes() {
	run_as "$1" "$2" "$3" data-probe "${@:4}"
	assert_passed "$4" "$3"
	assert_equal "$(<err)" ''
}

all_pass() { for client in "${SHARING[@]}" "${KEEPING[@]}"; do passes "$client" "$@"; done; }

# From PMIx 5 on, a client keeps each value that it has read, and only a refresh asks again.
refresh_if_kept() { has_ds21 || echo yes; }

@test "a value that is put again is what all read after the next fence" {
	for client in "${SHARING[@]}"; do
		for fence in collect fetch; do
			REFRESH=$(refresh_if_kept) passes "$client" 3 6 replace $fence
			REFRESH=$(refresh_if_kept) passes "$client" 1 3 replace $fence
		done
	done
}

@test "a node's copy that no rank has read gives way to the new value" { all_pass 3 6 unread; }
@test "a fence of two ranks brings them the new values, and a later one the rest" { all_pass 3 6 pair-first; }
@test "a key that is put after a rank's data was collected is found" { all_pass 2 4 later-key; }
@test "a refresh gives the latest value, with no fence" { all_pass 2 4 refresh; }
@test "a value is seen only in its scope" { all_pass 2 4 scopes; }
@test "a key is found without its rank" { all_pass 2 4 any-rank; }
@test "values keep their types" { all_pass 2 4 types; }

@test "programs that follow each other get none of each other's data" {
	for client in "${SHARING[@]}" "${KEEPING[@]}"; do
		for fence in collect fetch; do
			run_as "$client" 2 8 sh -ec "for i in \$(seq 10); do data-probe program \$i $fence; done"
			assert_status 0
			assert_lines 10 '^ok program, 8 ranks$'
			assert_equal "$(<err)" ''
		done
	done
}

@test "a program that has met its ranks waits for their commits, and not for the last program's" {
	for client in "${SHARING[@]}" "${KEEPING[@]}"; do
		for fence in collect fetch; do
			run_as "$client" 2 4 sh -ec "data-probe program 1 collect; data-probe late-program $fence"
			assert_passed late-program 4
		done
	done
}

@test "what a process has committed outlasts its own next PMIx_Init" { passes built 2 4 init-again; }
@test "a get of a missing key does not fail another get of that rank" { all_pass 2 4 two-gets; }

@test "a tool reads what a rank has put, and where that rank runs" {
	start dconn run -N 2 -n 4 data-probe stopped-reader
	eventually has_lines 1 '^pid '
	PMIX_HOSTNAME=node0 TOOL_GETS=probe.value "${AS_USER[@]}" timeout 20 tool-probe >found
	touch 'done'
	finish
	assert_lines 2 '^value of [01]: 1[0-9][0-9] bytes, on node0$' found
	assert_lines 2 '^value of [23]: 1[0-9][0-9] bytes, on node1$' found
}

@test "values that fill many segments, or are larger than one, arrive whole" {
	REFRESH=$(refresh_if_kept) passes built 2 8 replace collect 3 1500000
	REFRESH=yes passes built 2 2 replace collect 2 5000000
	REFRESH=yes passes built 2 2 replace fetch 2 5000000
}

@test "a value is never read half replaced" { passes built 1 3 churn 3000; }

@test "a rank that is stopped in a get holds no other up" {
	commits() { grep -c '^committed' out; }
	has_more_commits_than() { (($(commits) > $1)); }
	start dconn run -n 2 data-probe stopped-reader
	eventually has_lines 1 '^pid '
	reader=$(sed -n 's/^pid //p' out)
	for _ in {1..20}; do
		kill -STOP "$reader"
		eventually has_more_commits_than $(($(commits) + 2))
		kill -CONT "$reader"
	done
	touch 'done'
	finish
	assert_passed stopped-reader 2
}

@test "a get of a key that no local rank puts ends with an error" { passes built 1 2 missing; }

@test "nodes that disagree on whether a fence collects end the step" {
	run_as built 2 4 data-probe disagree
	assert_failed
	assert_ended_by 'a fence failed on node[01]'
	assert_lines 1 PMIX_COLLECT_DATA err
}
