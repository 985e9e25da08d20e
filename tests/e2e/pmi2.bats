# PMI-2 through Slurm's libpmi2, under dconn run.
# shellcheck disable=SC2016 # the ranks expand their own variables

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

check_pmi2() {
	launch dconn run -N "$2" -n "$3" pmi2-probe "$1" 'a b=c;d;; $HOME\ '
	assert_passed "$1" "$3"
	assert_silent
}

@test "libpmi2: keys and the ring, on one node and on several" {
	check_pmi2 keys 1 2
	check_pmi2 keys 4 7
	check_pmi2 ring 3 5
}

@test "libpmi2: a node's ranks wait for its attribute, unless nobody is left to put it" {
	check_pmi2 attributes 2 4
	assert_ranks <<-END
		rank 0: 0 (vector,(0,2,2))
		rank 1: 0 (vector,(0,2,2))
		rank 2: 2 (vector,(0,2,2))
		rank 3: 2 (vector,(0,2,2))
	END
	check_pmi2 unmet 2 4
}

@test "libpmi2: what a node puts between fences has a limit" { check_pmi2 flood 1 1; }

@test "libpmi2: a shell runs one program after another" {
	launch dconn run sh -ec 'for check in keys ring attributes flood; do pmi2-probe $check; done; echo done'
	assert_status 0
	assert_lines 4 '^ok '
}

@test "libpmi2: an abort gives its text" {
	launch dconn run -N 2 -n 4 pmi2-probe abort
	assert_status 1
	assert_ended_by 'rank 3 on node1 aborted with status 1: "out of; luck"'
}

@test "libpmi2: names" { check_pmi2 names 2 3; }

@test "libpmi2: children get their arguments, numbers and keys" {
	check_pmi2 spawn 2 2
	assert_lines 3 '^child [012]: a b=c;d;; \$HOME\\ $'
}
