# Ranks that end, and networks that fail, at awkward moments.
# lab: -N 3 -s SrunPortRange=41000-41999 -s TmpFS=/run/lab/work
# idle
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

# Refuses new connections from these nodes to srun.
block_srun() {
	firewalled+=(ctl)
	nft -f - <<-END
		table inet test {
			chain input {
				type filter hook input priority 0
				ip saddr { $1 } tcp dport 41000-41999 tcp flags == syn reject with tcp reset
			}
		}
	END
}

# The ranks that still run. One that has exited, and is not yet reaped, has no command line.
has_probes() { (($(pgrep --count --full '^[^ ]*script-probe init') == $1)); }

@test "a slow get from a finished rank succeeds while its node is up" {
	start_step -N2 --ntasks-per-node=2 script-probe 'init fence await=go get=2 finalize' 'init fence finalize' \
		'init put fence finalize' 'init fence say=running await=end finalize'
	await_running
	eventually has_probes 2
	hold_for 1.5
	kill -STOP "$(agent_on n2)"
	touch go
	hold_for 1.5
	kill -CONT "$(agent_on n2)"
	eventually has_lines 1 '^get '
	touch end
	finish
	assert_status 0
	assert_lines 1 '^get (PMIX_)?SUCCESS$'
}

@test "a get from a finished rank that committed nothing is not found while its node is up" {
	start_step -N2 --ntasks-per-node=2 script-probe 'init fence get=2 get=2 finalize' 'init fence finalize' \
		'init fence finalize' 'init fence await=end finalize'
	eventually has_lines 2 '^get (PMIX_ERR_)?NOT.FOUND$'
	touch end
	finish
	assert_status 0
	assert_silent
}

@test "the news of an exit outlasts a short break in the network" {
	start_step -N2 script-probe 'init fence say=running fence' 'init fence await=go exit=3'
	await_running
	block_srun n2
	touch go
	eventually has_probes 1
	hold_for 1
	nft flush chain inet test input
	finish
	assert_status 3
	assert_ended_by 'rank 1 on n2 exited with status 3'
}

@test "a node on which Slurm cannot start the tasks ends a step that waits for it" {
	on n1 mkdir -m 777 /tmp/only-here
	step -N2 --output=/tmp/only-here/%t script-probe 'init fence finalize'
	on n1 rm -r /tmp/only-here
	assert_failed
	assert_ended_by 'rank 1 on n2 .* before PMIx_Init'
}

@test "a fence within one node that needs a finished rank ends the step" {
	step -N1 -n2 script-probe 'init fence fence' 'init fence finalize'
	assert_ended_by 'rank 1 on n1 exited with status 0 after PMIx_Finalize'
}

@test "in a step that goes on, a fence fails on the node of the rank that it has lost" {
	step --no-kill -N1 -n2 script-probe 'init fence fence fence finalize' 'init fence kill'
	assert_lines 2 '^fence .*(WO_SYNC|WITHOUT SYNC)$'
	assert_says 'rank 1 on n1 was killed .* goes on without it'
}

@test "a second program after one that did not finalize ends the step" {
	step -N2 sh -c 'script-probe "init fence"; script-probe "init fence await=never"'
	assert_failed
	assert_ended_by 'rank [01] on n[12] .*without PMIx_Finalize'
}

@test "a TERM that the ranks survive does not hide a later kill" {
	start_step -N2 script-probe 'survive-term init fence say=running fence' \
		'survive-term init fence await=go kill'
	await_running
	scancel --signal=TERM "$(step_id)"
	eventually has_lines 2 '^got TERM$'
	touch go
	finish
	assert_ended_by 'rank 1 on n2 was killed by signal 9'
}

@test "nodes that cannot reach srun end the step with one line between them" {
	start_step -N3 script-probe 'init fence say=running await=never' 'init fence await=never'
	await_running
	block_srun 'n1, n3'
	kill -KILL "$(agent_on n1)" "$(agent_on n3)"
	eventually has_lines 1 'ending step' err
	nft flush chain inet test input
	eventually has_agents 0
	kill "${job_pid:?}" 2>/dev/null || true # srun may have ended by itself
	finish
	assert_ended_by 'the agent on n1 died'
}

@test "nodes that share TmpFS keep the scratch directory until the last has ended" {
	start_step -N2 script-probe 'init fence finalize' 'init fence say=running await=go finalize'
	await_running
	eventually has_agents 1
	hold_for 0.5
	compgen -G "$LAB/work/spmix_appdir_*"
	touch go
	finish
	assert_status 0
	eventually bash -c '! compgen -G "$LAB/work/spmix_appdir_*"'
}

@test "srun's settings count with --export=NONE" {
	DCONN_BACKEND=ucx DCONN_REPORT=yes step --export=NONE -N2 "$(command -v pmix-probe)" modex
	assert_passed modex 2
	assert_connected_by ucx
}

@test "a step inside a step gets a transport key of its own" {
	step -N1 sh -c 'printenv $0; srun --overlap --mpi=pmix_dconn printenv $0' \
		OMPI_MCA_orte_precondition_transports
	assert_status 0
	assert_equal "$(sort -u out | grep -cE '^[0-9a-f]{16}-[0-9a-f]{16}$')" 2
}
