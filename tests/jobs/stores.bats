# Which store a rank reads the job from.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

shared=$(has_ds21 && echo ds21 || echo hash)

# A libpmix with no ds21 cannot stand in for PMIx 3 there. No rank waits for another.
@test "ranks read the shared store, also those of a later program and of PMIx 3" {
	older=(env)
	! has_ds21 || older=("${AS_PMIX3[@]}")
	launch dconn run -N 2 -n 8 sh -ec 'data-probe mapped; "$@" data-probe mapped
		PMIX_MCA_gds=hash data-probe mapped >/dev/null; "$@" data-probe mapped' - "${older[@]}"
	assert_store "$shared" 24
}

@test "PMIx 3 and a later release cannot both have the store hash, and a line says so" {
	PMIX_MCA_gds='hash' launch dconn run -n 2 sh -c '[ "$PMIX_RANK" = 0 ] || exit 0
		data-probe mapped; "$@" data-probe mapped' - "${AS_PMIX3[@]}"
	assert_failed
	assert_lines 1 '^FAIL rank 0: PMIx_Init' <(cat out err)
	assert_says 'rank 0 cannot start on node0: libpmix cannot give the store hash both'
}

# overtaken FIRST SECOND STEPS: the task connects, another program comes and goes, and the task takes
# the steps. Each of the two is "${AS_PMIX3[*]}" or env.
overtaken() {
	rm -f go
	launch dconn run bash -c '(until [[ -s out ]]; do hold_for 0.01; done
			$1 script-probe "init fence finalize"; touch go) &
		exec $0 script-probe "init say=up await=go $2"' "$@"
}

@test "programs of PMIx 3 and of a later release fence, finalize and abort side by side" {
	kinds=("${AS_PMIX3[*]}" env)
	for first in 0 1; do
		overtaken "${kinds[first]}" "${kinds[!first]}" 'put fence finalize'
		assert_status 0
		assert_equal "$(sed s/PMIX_// out | xargs)$(<err)" 'up fence SUCCESS fence SUCCESS'
		overtaken "${kinds[first]}" "${kinds[!first]}" 'abort=42 await=never'
		assert_status 42
		assert_ended_by 'rank 0 on node0 aborted with status 42: "on purpose"'
	done
}

@test "any other call of the earlier of two such programs gets an error, and a line" {
	overtaken "${AS_PMIX3[*]}" env 'publish finalize'
	assert_status 0
	assert_lines 1 '^publish .*NOT.SUPPORTED'
	assert_says 'node0 runs programs of PMIx 3 and of a later release at once'
}

@test "PMIX_MCA_gds can take stores away, and no value of it stops the job" {
	for value in hash $' HASH\r' '^ds21' '^ds12, ds21' ds12 shmem2 nonsense; do
		PMIX_MCA_gds=$value launch dconn run -N 2 -n 4 data-probe mapped
		assert_store hash 4
	done
	for value in ds21 ds21,hash 'Hash, DS21' '^ds12' ''; do
		PMIX_MCA_gds=$value launch dconn run -N 2 -n 4 data-probe mapped
		assert_store "$shared" 4
	done
}

@test "the job's own sizes for the store's segments do no harm" {
	NS_DATA_SEG_SIZE=8192 NS_META_SEG_SIZE=4096 SM_USE_LINEAR_SEARCH=1 \
		launch dconn run -N 2 -n 4 pmix-probe modex 100000
	assert_passed modex 4
}

@test "a get with no proc gets an answer, or ends the step" {
	launch dconn run -N 2 -n 4 sh -c 'data-probe no-proc; true'
	if has_ds21; then
		assert_status 1
		assert_ended_by 'rank 3 on node1 is deadlocked by a fault of its libpmix'
		PMIX_MCA_gds='hash' launch dconn run -N 2 -n 4 data-probe no-proc
	fi
	assert_passed no-proc 4
}

@test "a step that goes on loses only its deadlocked rank" {
	launch dconn run --no-kill -n 2 data-probe no-proc
	if has_ds21; then
		assert_status 137
		assert_lines 1 'rank 1 on node0 is deadlocked by a fault of its libpmix; killing it' err
		assert_lines 0 'ending step' err
	else
		assert_passed no-proc 2
	fi
}

@test "a rank that waits for a mutex of its own is not taken for deadlocked" {
	launch dconn run -n 2 data-probe own-mutex
	assert_passed own-mutex 2
	assert_silent
}
