# Which store a rank reads the job from.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

shared=$(has_ds21 && echo ds21 || echo hash)

# libpmix has one encoding for a node's ranks at a time, so each program ends before the next starts.
@test "ranks read the shared store, also those of a later program and of PMIx 3" {
	launch dconn run -N 2 -n 4 sh -ec '
		meet() {
			touch "$1.$PMIX_RANK"
			await_file "$1.0" "$1.1" "$1.2" "$1.3"
		}
		data-probe mapped; meet first
		"$@" data-probe mapped; meet second
		data-probe mapped' - "${AS_PMIX3[@]}"
	assert_store "$shared" 12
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
