# PMI-1, by hand on the wire.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

CLIENT='
[[ $PMI_FD ]] || exec {PMI_FD}<>"/dev/tcp/${PMI_PORT/://}"
send() { printf "$@" >&"$PMI_FD"; }
ask() { send "%s\n" "$*"; read -r -u "$PMI_FD" answer; }
show() { ask "$@"; echo "rank $PMI_RANK: $answer"; }
init() { ask cmd=init pmi_version=1 pmi_subversion=1; }
finalize() { ask cmd=finalize; }
'

# talk NODES RANKS SCRIPT [OPTION]: each rank runs the script, with the functions above.
talk() { launch dconn run -N "$1" -n "$2" "${@:4}" bash -c "$CLIENT$3"; }

# assert_answers <<<LINES: all that the ranks showed, in order.
assert_answers() {
	assert_status 0
	diff -u - out
}

@test "PMI-1: a rank learns of its job" {
	talk 3 5 'init; ((PMI_RANK < 4)) || {
		echo "$PMI_SIZE $PMI_SPAWNED"
		show cmd=get_maxes; show cmd=get_appnum; show cmd=get_universe_size
		show cmd=get key=PMI_process_mapping
		ask cmd=get_my_kvsname; [[ $answer == *" kvsname=$PMIX_NAMESPACE" ]] || exit 1
	}; finalize'
	assert_answers <<-END
		5 0
		rank 4: cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024
		rank 4: cmd=appnum rc=0 appnum=0
		rank 4: cmd=universe_size rc=0 size=5
		rank 4: cmd=get_result rc=0 value=(vector,(0,2,2),(2,1,1))
	END
}

@test "PMI-1: a barrier waits for the last rank, and brings each value as it was put" {
	talk 2 3 'init; ((PMI_RANK < 2)) || hold_for 0.3
		ask "cmd=put kvsname=$PMIX_NAMESPACE key=k$PMI_RANK value=a b\\ c=d;$PMI_RANK"
		ask cmd=barrier_in; show cmd=get key=k$(((PMI_RANK + 1) % 3)); finalize'
	assert_ranks <<-'END'
		rank 0: cmd=get_result rc=0 value=a b\ c=d;1
		rank 1: cmd=get_result rc=0 value=a b\ c=d;2
		rank 2: cmd=get_result rc=0 value=a b\ c=d;0
	END
	assert_silent
}

@test "PMI 1.2 is offered so that Flux, which knows no escapes and takes only 1.1, reads 1.1" {
	talk 1 1 'init; echo "$answer"; finalize'
	assert_answers <<<'cmd=response_to_init rc=0 pmi_version=1 also=\ pmi_subversion=1 pmi_subversion=2'
}

@test "PMI 1.2: groups meet apart from each other and from other ranks, and share their keys" {
	talk 3 6 'init; ask cmd=put key=k$PMI_RANK value=v$PMI_RANK
		meet() { ask cmd=barrier_in "group=$1"; met=$answer; ask cmd=get "key=k$2"; echo "rank $PMI_RANK: $met, $answer"; }
		case $PMI_RANK in
		0) meet 4,0:7 4 ;;
		4) meet 0,4:7 0 ;;
		2 | 3) meet NODE:1 $((5 - PMI_RANK)) ;;
		5) meet 5 5 ;;
		esac; finalize'
	assert_ranks <<-END
		rank 0: cmd=barrier_out rc=0 tag=7, cmd=get_result rc=0 value=v4
		rank 2: cmd=barrier_out rc=0 tag=1, cmd=get_result rc=0 value=v3
		rank 3: cmd=barrier_out rc=0 tag=1, cmd=get_result rc=0 value=v2
		rank 4: cmd=barrier_out rc=0 tag=7, cmd=get_result rc=0 value=v0
		rank 5: cmd=barrier_out rc=0 tag=0, cmd=get_result rc=0 value=v5
	END
	assert_silent
}

@test "PMI 1.2: a key reaches each later group, and an old value never replaces a newer" {
	talk 3 3 'init; meet() { [[ $1 != *$PMI_RANK* ]] || ask cmd=barrier_in "group=$1"; }
		((PMI_RANK != 0)) || { ask cmd=put key=once value=first; ask cmd=put key=twice value=old; }
		meet 0,1
		((PMI_RANK != 1)) || ask cmd=put key=twice value=new
		meet 1,2; meet 0,2
		((PMI_RANK != 2)) || { show cmd=get key=once; show cmd=get key=twice; }
		ask cmd=barrier_in; show cmd=get key=twice; finalize'
	assert_status 0
	assert_lines 1 '^rank 2: .* value=first$'
	assert_lines 4 ' value=new$'
}

@test "PMI 1.2: a rank's threads may be in several barriers, whose tags keep them apart" {
	talk 2 2 'init; answers() { for _; do read -r -u $PMI_FD; printf " %s" "${REPLY##* }"; done; }
		if ((PMI_RANK == 0)); then
			send "cmd=barrier_in group=WORLD:%s\n" 1 1 2; got=$(answers . . .)
		else
			got=$(for tag in 2 1 1; do send "cmd=barrier_in group=0,1:$tag\n"; answers .; done)
		fi; echo "rank $PMI_RANK: $(xargs -n1 <<<"$got" | sort | xargs)"; finalize'
	assert_ranks <<-END
		rank 0: tag=1 tag=1 tag=2
		rank 1: tag=1 tag=1 tag=2
	END
}

@test "PMI 1.2: a bad group is refused with its tag, and a long one is taken" {
	talk 1 2 'init; ((PMI_RANK)) || {
		for group in 0,2:5 0,,1:6 1:7; do show cmd=barrier_in group=$group; done
		show cmd=barrier_in "group=$(printf "0,%.0s" {1..70000})0:8"
	}; finalize'
	assert_answers <<-END
		rank 0: cmd=barrier_out rc=-1 tag=5 msg=rank_0:_"2"_is_no_rank_of_this_job
		rank 0: cmd=barrier_out rc=-1 tag=6 msg=rank_0:_""_is_no_rank_of_this_job
		rank 0: cmd=barrier_out rc=-1 tag=7 msg=rank_0:_it_is_not_in_the_group_of_its_barrier
		rank 0: cmd=barrier_out rc=0 tag=8
	END
}

@test "PMI 1.2: a member that has ended is named, on the waiting rank's node or another" {
	for member in 1 3; do
		talk 2 4 "init; ((PMI_RANK)) || ask cmd=barrier_in group=0,$member:1; finalize"
		assert_status 1
		assert_ended_by "rank $member on node. exited with status 0 after PMI_Finalize"
	done
}

@test "PMI-1: what cannot be done is refused at once, with the rank, and the job goes on" {
	talk 1 1 'show cmd=barrier_in; show cmd=init pmi_version=3; init
		show cmd=dance; show cmd=get key=absent; show cmd=get kvsname=other key=k
		show cmd=put "key=$(printf %065d 0)" value=v; show cmd=put key=k "value=$(printf %01025d 0)"
		send "mcmd=spawn\nnprocs=0\nexecname=true\n"; show endcmd; finalize'
	assert_answers <<-END
		rank 0: cmd=barrier_out rc=-1 msg=rank_0:_barrier_in_needs_an_init_before_it
		rank 0: cmd=response_to_init rc=-1 msg=rank_0:_PMI_version_3_is_not_supported,_only_1_and_2
		rank 0: cmd=dance_result rc=-1 msg=rank_0:_dance_is_not_supported
		rank 0: cmd=get_result rc=-1 msg=rank_0:_absent_is_not_found
		rank 0: cmd=get_result rc=-1 msg=rank_0:_the_keys_of_another_job_(other)_are_not_supported
		rank 0: cmd=put_result rc=-1 msg=rank_0:_a_key_is_longer_than_64_bytes
		rank 0: cmd=put_result rc=-1 msg=rank_0:_a_value_is_longer_than_1024_bytes
		rank 0: cmd=spawn_result rc=-1 msg=rank_0:_program_1_of_a_spawn_has_no_count_above_0
	END
	assert_silent
}

# assert_rejects REGEX COMMAND: rank 1 runs it.
assert_rejects() {
	talk 2 2 "init; ((PMI_RANK == 0)) || { $2; }; sleep 600"
	assert_status 1
	assert_ended_by "rank 1 on node1 sent a bad PMI message \($1\)"
}

@test "a malformed or oversized message ends the step, and names the rank" {
	assert_rejects '"hello" does not begin with cmd=' 'send "hello\n"'
	assert_rejects 'put lacks value=' 'send "cmd=put key=k\n"'
	assert_rejects 'it has a zero byte' 'send "cmd=get key=\0\n"'
	assert_rejects 'it is longer than 65536 bytes' 'send "cmd=put key=k value=%065536d" 0'
	assert_rejects 'it is longer than 1048576 bytes' 'send "cmd=barrier_in group=%01048576d" 0'
	assert_rejects '"999999" is no length from 1 to 65530' 'send 999999'
	assert_rejects '"cmd=abort" has no semicolon' 'send "9     cmd=abort"'
	assert_rejects 'it does not wait for the answers' 'yes cmd=get_maxes | head -n 50000 >&$PMI_FD'
}

# The requests span many reads, and the answers are more than the socket holds.
@test "requests that are sent together, or in pieces, are answered in their order" {
	talk 1 2 'init; ((PMI_RANK)) || {
		for i in {1..3000}; do printf "cmd=put key=k value=%0100d\ncmd=get key=k\n" $i; done >requests
		dd if=requests bs=9973 status=none >&$PMI_FD
		head -n 6000 <&$PMI_FD >answers
		show cmd=get_appnum
	}; finalize'
	assert_answers <<<'rank 0: cmd=appnum rc=0 appnum=0'
	printf 'cmd=put_result rc=0\ncmd=get_result rc=0 value=%0100d\n' {1..3000} | cmp - answers
}

@test "PMI-1: an abort gives its status and its text" {
	talk 2 2 'init; ((PMI_RANK == 0)) || send "%s\n" "cmd=abort exitcode=42 message=no\\ luck"; sleep 600'
	assert_status 42
	assert_ended_by 'rank 1 on node1 aborted with status 42: "no luck"'
}

# Slurm kills the agent when the node's last task exits, whatever it has yet to read.
@test "PMI-1: an abort counts though the agent is killed before it has read it" {
	local agent
	start dconn run -N 2 -n 2 bash -c "$CLIENT"'init; ((PMI_RANK == 1)) || exec sleep 600
		echo running; await_file go
		send "%s\n" cmd=get_maxes "cmd=abort exitcode=42 message=unread"
		touch sent; await_file leave; exit 7'
	await_running
	agent=$(agent_of_rank 1)
	kill -STOP "$agent"
	touch go
	eventually test -e sent
	kill -KILL "$agent"
	touch leave
	finish
	assert_status 42
	assert_ended_by 'rank 1 on node1 aborted with status 42: "unread"'
}

@test "a rank that ends while others wait in a barrier is named, in PMI's terms" {
	talk 2 4 '((PMI_RANK != 3)) || exit 0; init; ask cmd=barrier_in'
	assert_status 1
	assert_ended_by 'rank 3 on node1 exited with status 0 before PMI_Init'
	talk 2 4 'init; ((PMI_RANK != 3)) || { finalize; exit; }; ask cmd=barrier_in'
	assert_status 1
	assert_ended_by 'rank 3 on node1 exited with status 0 after PMI_Finalize'
}

@test "with --no-kill, a barrier that needs a lost rank fails" {
	talk 2 3 'init; ((PMI_RANK != 1)) || exit 0; show cmd=barrier_in; finalize' --no-kill
	assert_lines 2 '^rank [02]: cmd=barrier_out rc=-1 msg=rank_[02]:_the_barrier_failed'
	assert_says 'rank 1 on node0 .* without PMI_Finalize.* goes on without it'
}

@test "a task's second program may follow one that finalized, but not one that did not" {
	talk 2 2 'for _ in 1 2; do init; ask cmd=barrier_in; show cmd=finalize; done'
	assert_status 0
	assert_lines 4 'cmd=finalize_ack rc=0$'
	talk 1 2 '((PMI_RANK)) || { (init; ask cmd=get_maxes); init; }; sleep 600'
	assert_ended_by 'rank 0 on node0 called PMI_Init again, after a program that ended without PMI_Finalize'
}

@test "one process may init again before it finalizes, as MPICH does for a second session" {
	talk 2 4 'for _ in 1 2 3; do init; ask cmd=barrier_in; done; show cmd=finalize'
	assert_status 0
	assert_lines 4 'cmd=finalize_ack rc=0$'
	assert_silent
}

@test "PMI-1: a name is found from another node, until it is unpublished" {
	talk 2 2 'init; ((PMI_RANK)) || ask cmd=publish_name service=s port=p
		ask cmd=barrier_in; ((!PMI_RANK)) || show cmd=lookup_name service=s; ask cmd=barrier_in
		((PMI_RANK)) || ask cmd=unpublish_name service=s
		ask cmd=barrier_in; ((!PMI_RANK)) || show cmd=lookup_name service=s; finalize'
	assert_status 0
	assert_lines 1 '^rank 1: cmd=lookup_result rc=0 .*port=p$'
	assert_lines 1 '^rank 1: cmd=lookup_result rc=-1 '
}

@test "PMI-1: a spawn takes the hints wdir and host" {
	mkdir -m 755 inner
	talk 1 1 'hinted() {
			send "mcmd=spawn\nnprocs=1\nexecname=printenv\narg1=PWD\n"
			send "info_key_0=$1\ninfo_val_0=$2\n"; show endcmd
		}
		init; hinted wdir inner; hinted host elsewhere; finalize'
	assert_lines 1 "^$(realpath inner)\$"
	assert_lines 1 'rc=-1 msg=rank_0:_elsewhere_is_not_this_machine'
}

@test "PMI-1: a spawn of two programs, and one of a missing program" {
	printf '%s\n' "$CLIENT" 'init; ask cmd=get_appnum; app=$answer; ask cmd=get key=gift' \
		'echo "rank $PMI_RANK: $PMI_SPAWNED $PMI_SIZE $1, $app, $answer"; finalize' >child
	talk 1 1 'part() {
			send "mcmd=spawn\nnprocs=1\nexecname=$1\ntotspawns=$2\nspawnssofar=$3\narg1=child\n"
			send "arg2=part $3\nargcnt=2\npreput_num=1\npreput_key_0=gift\npreput_val_0=x\nendcmd\n"
		}
		init; part bash 2 1; part bash 2 2; read -r -u $PMI_FD; echo "$REPLY"
		part /no/such 1 1; read -r -u $PMI_FD; echo "$REPLY"; finalize'
	assert_lines 1 '^cmd=spawn_result rc=0 '
	assert_lines 1 '^cmd=spawn_result rc=-1 msg=rank_0:_.*/no/such'
	assert_ranks <<-END
		rank 0: 1 2 part 1, cmd=appnum rc=0 appnum=0, cmd=get_result rc=0 value=x
		rank 1: 1 2 part 2, cmd=appnum rc=0 appnum=1, cmd=get_result rc=0 value=x
	END
}
