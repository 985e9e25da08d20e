# What ranks of PMIx 5 and 6 put and get. tests/jobs/data.bats says what each check shows.
# conda

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

# run_as RELEASE NODES RANKS COMMAND...
run_as() {
	rm -f committed.*
	launch dconn run -N "$2" -n "$3" env LD_LIBRARY_PATH="$E2E_CONDA/$1/lib" "${@:4}"
}

# all_pass NODES RANKS CHECK
all_pass() {
	for release in pmix5 pmix6; do
		run_as "$release" "$1" "$2" data-probe "$3"
		assert_passed "$3" "$2"
		assert_equal "$(<err)" ''
	done
}

@test "a fence brings the new values" {
	for check in unread pair-first; do all_pass 3 6 $check; done
}

@test "a get finds the latest value, in its scope and with its type" {
	for check in later-key refresh scopes any-rank types two-gets; do all_pass 2 4 $check; done
}

@test "programs that follow each other get none of each other's data, and wait for their own" {
	for release in pmix5 pmix6; do
		for fence in collect fetch; do
			run_as "$release" 2 8 sh -ec "for i in \$(seq 10); do data-probe program \$i $fence; done"
			assert_status 0
			assert_lines 10 '^ok program, 8 ranks$'
			assert_equal "$(<err)" ''
			run_as "$release" 2 4 sh -ec "data-probe program 1 collect; data-probe late-program $fence"
			assert_passed late-program 4
		done
	done
}

@test "ranks of three releases on one node read each other's data" {
	for check in types unread refresh; do
		rm -f committed.*
		launch dconn run -N 2 -n 8 bash -c "
			case \$((PMIX_RANK % 4)) in
			1) set -- env PMIX_MCA_gds=hash ;;
			2) set -- env LD_LIBRARY_PATH=$E2E_CONDA/pmix5/lib ;;
			3) set -- env LD_LIBRARY_PATH=$E2E_CONDA/pmix6/lib ;;
			esac
			exec \"\$@\" data-probe $check"
		assert_passed $check 8
	done
}
