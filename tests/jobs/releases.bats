# A launcher and an agent of different releases, as during an upgrade.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

@test "releases with one protocol work together" {
	as_release 9.9.9 '' "$(command -v dconn)" dconn
	launch ./dconn run -N 2 -n 4 family-probe spawn
	assert_passed spawn 4
	assert_silent
}

@test "with two protocols a step runs, unless it uses PMIx or PMI" {
	as_release 9.9.9 0 "$(command -v dconn)" dconn
	launch ./dconn run -N 2 -n 4 echo hello
	assert_status 0
	assert_lines 4 '^hello$'
	assert_silent
	for client in 'pmix-probe modex' 'echo cmd=init >&$PMI_FD; read -ru $PMI_FD'; do
		launch ./dconn run -N 2 -n 4 bash -c "$client; echo went on"
		assert_status 1
		assert_ended_by "the agent on node. will not start \(it is dconn $VERSION with protocol [0-9]+, but its launcher is dconn 9.9.9 with protocol 0\)"
		assert_equal "$(<out)" ''
	done
}

@test "a launcher of another protocol than the job that spawns it refuses" {
	launch env DCONN_FAMILY_STEP=1 DCONN_FAMILY_PROTOCOL=0 bash -c 'exec dconn run true 3</dev/null'
	assert_failed
	assert_says 'the job that spawns this step has another protocol'
}
