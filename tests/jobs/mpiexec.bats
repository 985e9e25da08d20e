# The forms of mpiexec: the MPI standard's, Open MPI's and Hydra's.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

mpiexec() { launch dconn-mpiexec "$@"; }

# A program that prints the variables that it is given the names of.
SHOW=(bash -c 'line="rank $PMIX_RANK:"; for name; do line+=" ${!name-unset}"; done; echo "$line"' -)

# refuses REGEX ARGUMENT...: with one line, and before anything runs.
refuses() {
	mpiexec "${@:2}"
	assert_status 2
	assert_says "$1"
	assert_lines 0 .
}

@test "each spelling of the number of ranks, and the options that change nothing" {
	for form in '-n 2' -n2 '-np 2' '--np 2' '--n 2' '-c 2' --ranks=2 -kn2 '-N1 -n2' '-n 2 --' \
		'--oversubscribe --allow-run-as-root -genvall --map-by :OVERSUBSCRIBE -np 2' \
		'-host localhost -n 2' '-H localhost:2' '-H localhost -H localhost'; do
		read -ra words <<<"$form"
		mpiexec "${words[@]}" echo started
		assert_status 0
		assert_lines 2 '^started$'
		assert_silent
	done
	launch dconn run -np 2 echo started
	assert_lines 2 '^started$'
}

@test "programs between colons are one job, each with its application number" {
	mpiexec -N 2 layout-probe self app app-rank size : -n 2 layout-probe self app app-rank size \
		: -np 1 env layout-probe self app app-rank size
	assert_ranks <<-END
		rank 0: 0 0 4
		rank 1: 1 0 4
		rank 2: 1 1 4
		rank 3: 2 0 4
	END
	mpiexec true : sh -c 'exit 5'
	assert_status 5
}

@test "a job with a missing program or directory does not start" {
	mpiexec echo started : ./missing
	assert_status 127
	assert_says 'cannot run ./missing: No such file'
	assert_lines 0 .
	mpiexec echo started : -wdir nowhere pwd
	assert_status 1
	assert_says 'cannot enter nowhere: No such file'
	assert_lines 0 .
	echo '#!/no/interpreter' >script && chmod 755 script
	mpiexec true : -n 2 ./script
	assert_status 127
	assert_says 'cannot run ./script: No such file'
}

@test "-wdir and -path are for one program" {
	mkdir a b
	for dir in a b .; do
		printf '#!/bin/sh\necho "rank $PMIX_RANK: %s in $(pwd -P)"\n' $dir >$dir/tool
		chmod 755 $dir/tool
	done
	cp b/tool b/true
	mpiexec -wdir a ./tool : -path "/none:$PWD/b" true : tool : -wd b "${SHOW[@]}" PWD
	assert_ranks <<-END
		rank 0: a in $PWD/a
		rank 1: b in $PWD
		rank 2: . in $PWD
		rank 3: $PWD/b
	END
}

@test "-configfile has a program on each line" {
	cat >programs <<-'END'
		# a comment

		-n 2 -env A 'x # y' \
		  sh -c 'echo "rank $PMIX_RANK: $A $B $C"' # another
		sh -c 'echo "rank $PMIX_RANK: $A $B $C"' :
		-genv C all -env A own sh -c 'echo "rank $PMIX_RANK: $A $B $C"'
	END
	mpiexec -env A default -genv B b -configfile programs
	assert_ranks <<-END
		rank 0: x # y b all
		rank 1: x # y b all
		rank 2: default b all
		rank 3: own b all
	END
	refuses 'cannot read none: No such file' -configfile none
	refuses 'command line must name none' -configfile programs echo started
	refuses 'no program' -configfile /dev/null
	echo 'echo "open' >programs
	refuses 'ends inside quotes' -configfile programs
	echo '-configfile programs' >programs
	refuses 'only once' -configfile programs
}

@test "-configfile takes a Windows editor's file, escapes, and a colon that begins a line" {
	printf '\xef\xbb\xbf' >programs
	sed 's/$/\r/' >>programs <<-'END'
		printf '<%s>' "a \"b\"" c\ d 'e\' \
		  f\n
		: true
	END
	printf %s "echo last \\" >>programs
	mpiexec -l -configfile programs
	assert_status 0
	assert_equal "$(sort out)" '[0] <a "b"><c d><e\><f\n>'$'\n''[2] last'
}

@test "-env is for one program, -genv for all, and -x for all if it comes first" {
	show=("${SHOW[@]}" A B C D E)
	E=kept mpiexec -env A : -genv B b -x C=c=1 -x E "${show[@]}" \
		: -env B=own -x D=d "${show[@]}" : -genv A=all "${show[@]}"
	assert_ranks <<-END
		rank 0: : b c=1 unset kept
		rank 1: all own c=1 d kept
		rank 2: all b c=1 unset kept
	END
	assert_silent
	mpiexec -genv A a -env B b -x A -x B true
	assert_silent
	mpiexec -x NOT_SET true
	assert_status 0
	assert_says 'NOT_SET exports nothing'
	mpiexec -genv DCONN_REPORT yes -n 2 pmix-probe modex
	assert_says '2 ranks on 1 node'
}

@test "--mca sets Open MPI's variables, and joins the values of one key" {
	OMPI_MCA_pml=ucx mpiexec --mca btl self -mca btl tcp --mca pml ob1 --pmixmca a b \
		--mca btl_tcp_if_include eth9 true \
		: "${SHOW[@]}" OMPI_MCA_{btl,pml,btl_tcp_if_include} PMIX_MCA_a
	assert_ranks <<<'rank 1: self,tcp ob1 eth9 b'
	mpiexec --mca mpi_yield_when_idle 1 true \
		: --mca mpi_yield_when_idle 1 "${SHOW[@]}" OMPI_MCA_mpi_yield_when_idle
	assert_ranks <<<'rank 1: 1'
}

@test "--mca refuses the keys that only Open MPI's launcher would read" {
	refuses 'env_list is not supported.*-x' --mca mca_base_env_list A=a echo started
	refuses 'no_oversubscribe is not supported' --mca rmaps_base_no_oversubscribe 1 echo started
	refuses 'oversubscribe is not supported' --mca rmaps_base_oversubscribe 0 echo started
	refuses 'cpu_list is not supported.*taskset' --mca hwloc_base_cpu_list 0 echo started
	refuses 'hostfile is not supported.*srun' --mca orte_default_hostfile hosts echo started
	refuses 'numa is not supported.*core' --mca hwloc_default_binding_policy numa echo started
	mpiexec --mca rmaps_base_oversubscribe 1 --mca rmaps_default_mapping_policy :oversubscribe \
		--mca plm isolated echo started
	assert_lines 1 '^started$'
}

# places ARGUMENT...: prints the node of each rank.
places() {
	mpiexec "$@" layout-probe self node >&2
	sort -k2n out | awk '/^rank/ { print $3 }' | xargs
}

@test "-ppn fills each simulated node in turn" {
	assert_equal "$(places -ppn 2 -n 5)" '0 0 1 1 2'
	assert_equal "$(places -ppn 2 -N 2)" '0 0 1 1'
	assert_equal "$(places -ppn 2 -N 2 -n 5)" '0 0 1 1 0'
	assert_equal "$(places -ppn 3)" '0 0 0'
	refuses '-n 2 .*-N 2' -ppn 2 -N 2 -n 2 echo started
}

@test "each rank has its local rank, but no sign of another launcher" {
	MPI_LOCALRANKID=9 mpiexec -N 2 -n 3 "${SHOW[@]}" OMPI_COMM_WORLD_LOCAL_{RANK,SIZE} \
		MPI_LOCAL{RANKID,NRANKS} OMPI_COMM_WORLD_{RANK,SIZE}
	assert_ranks <<-END
		rank 0: 0 2 0 2 unset unset
		rank 1: 1 2 1 2 unset unset
		rank 2: 0 1 0 1 unset unset
	END
}

@test "a person's shell and another launcher get no local rank to pass on" {
	echo 'echo "${MPI_LOCALRANKID-unset}"' | tee script >hydra_pmi_proxy
	chmod 755 hydra_pmi_proxy
	INPUT=script mpiexec sh -e
	assert_equal "$(<out)" unset
	mpiexec ./hydra_pmi_proxy
	assert_equal "$(<out)" unset
	mpiexec sh script
	assert_equal "$(<out)" 0
}

@test "the universe size is the CPUs, or what is asked for" {
	probe=(layout-probe self universe)
	mpiexec "${probe[@]}"
	assert_ranks <<<"rank 0: $(env -u OMP_NUM_THREADS nproc)"
	MPIEXEC_UNIVERSE_SIZE=17 mpiexec "${probe[@]}"
	assert_ranks <<<'rank 0: 17'
	MPIEXEC_UNIVERSE_SIZE=17 mpiexec -usize 19 "${probe[@]}"
	assert_ranks <<<'rank 0: 19'
	mpiexec -host localhost:23 -n 1 "${probe[@]}"
	assert_ranks <<<'rank 0: 23'
	mpiexec -H localhost:20 -n 1 "${probe[@]}" : -H localhost:9 "${probe[@]}"
	assert_ranks <<<$'rank 0: 29\nrank 1: 29'
	MPIEXEC_UNIVERSE_SIZE=17 launch taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" \
		dconn-mpiexec -usize SYSTEM -n 2 "${probe[@]}"
	assert_ranks <<<$'rank 0: 2\nrank 1: 2'
	refuses 'less than the job' -usize 1 -n 2 echo started
}

@test "spawned ranks get the universe size, the labels and the job's variables" {
	start dconn-mpiexec -usize 19 --tag-output -genv A a family-probe spawns-and-stays 1 \
		sh -c 'echo "$A"; layout-probe self universe'
	eventually has_lines 1 '^\[2,0\]<stdout>:rank 0: 19$'
	assert_lines 1 '^\[2,0\]<stdout>:a$'
}

@test "--bind-to gives each rank a core in turn, or leaves it free" {
	cpus=(sh -c 'echo "rank $PMIX_RANK:" $(taskset -cp $$ | cut -d: -f2)')
	own=$(taskset -cp $$ | cut -d: -f2 | xargs)
	mpiexec --bind-to none "${cpus[@]}"
	assert_ranks <<<"rank 0: $own"
	# Each of our CPUs, after the number of its core.
	lscpu --parse=CORE,CPU | grep -v '^#' | while IFS=, read -r core cpu; do
		! taskset -c "$cpu" true 2>/dev/null || echo "$core $cpu"
	done >all
	read -r core first <all
	mine=$(awk -v core="$core" '$1 == core { print $2 }' all | paste -sd,)
	read -r _ other < <(grep -v "^$core " all) || other=
	launch taskset -c "$mine${other:+,$other}" dconn-mpiexec --bind-to core -n 3 "${cpus[@]}"
	mine=$(taskset -c "$mine" sh -c 'taskset -cp $$' | cut -d: -f2 | xargs)
	assert_ranks <<-END
		rank 0: $mine
		rank 1: ${other:-$mine}
		rank 2: $mine
	END
	launch taskset -c "$mine" dconn-mpiexec -bind-to hwthread "${cpus[@]}"
	assert_ranks <<<"rank 0: $first"
}

@test "--stdin names the rank that reads" {
	echo text >input
	INPUT=input mpiexec --stdin 1 -l -n 3 cat
	assert_equal "$(<out)" '[1] text'
	INPUT=input mpiexec --stdin none -n 2 cat
	assert_status 0
	assert_lines 0 .
}

@test "--timeout prints the status, and then ends the job" {
	mpiexec --timeout 2 -N 2 script-probe 'init fence' : script-probe 'init await=never'
	assert_status 110
	assert_ended_by 'the time limit of 2 s has passed'
	grep -q '^step [0-9]*: 2 ranks on 2 nodes' err
	tail -n 1 err | grep -q 'ending step'
	MPIEXEC_TIMEOUT=2 mpiexec --no-kill --get-stack-traces sleep 600
	assert_status 110
	grep -q 'nanosleep' err
	MPIEXEC_TIMEOUT=-1 mpiexec true
	assert_status 0
	MPIEXEC_TIMEOUT=soon mpiexec --timeout 600 true
	assert_status 0
	assert_silent
}

@test "the time limit ends spawned ranks that have outlived their parent" {
	mpiexec --timeout 2 family-probe spawns 1 sh -c 'script-probe "init finalize"; exec sleep 600'
	assert_status 110
	assert_ended_by 'the time limit of 2 s has passed'
}

@test "an option that cannot be honoured says what to use" {
	refuses 'far is not supported.*srun' -host localhost,far echo started
	refuses '-hostfile is not supported.*srun' -hostfile hosts echo started
	refuses '-f is not supported.*srun' -f hosts echo started
	refuses '-soft is not supported.*-n' -soft 1:4 echo started
	refuses 'socket is not supported.*core' --bind-to socket echo started
	refuses 'node is not supported.*-ppn' --map-by node echo started
	refuses 'mapping_policy is not supported' --mca rmaps_base_mapping_policy node echo started
	refuses '--output is not supported.*--tag-output' --output=tag echo started
	refuses '-genvnone is not supported.*env -i' -genvnone echo started
	refuses 'Use -genv' -env DCONN_LOG info echo started
	refuses 'with -env' -genv PMI_RANK 1 echo started
}

@test "a malformed command line is refused" {
	for word in -nonsense -launch-agent -s -hello -keep; do
		refuses "no option $word" "$word" 0 echo started
	done
	refuses 'no program is named after a colon' echo started :
	refuses 'no program is named;' : echo started
	refuses 'no program' -n 2
	refuses '-np needs a value' -np
	refuses '--mca needs a name and a value' --mca btl
	refuses 'at most 65535 ranks' -n 65535 true : true
	refuses '--stdin 2 names no rank' --stdin 2 -n 2 echo started
	MPIEXEC_TIMEOUT=soon refuses 'MPIEXEC_TIMEOUT takes a whole number' echo started
}

# offers WORD...: prints what bash would complete the last word to.
offers() {
	bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_dconn "$1" "${!#}"; echo "${COMPREPLY[*]}"' \
		"$BATS_TEST_DIRNAME/../../contrib/completion/dconn" "$@"
}

@test "bash completes commands, options, values and programs" {
	mkdir folder
	assert_equal "$(offers dconn st)" status
	assert_equal "$(offers dconn status --j)" --json
	assert_equal "$(offers dconn run -n 2 --ta)" --tag-output
	assert_equal "$(offers dconn-mpiexec --bind-to c)" core
	assert_equal "$(offers dconn-mpiexec -wdir fo)" folder
	assert_equal "$(offers dconn-mpiexec -genv A b layout-p)" layout-probe
	assert_equal "$(offers dconn-mpiexec true --ta)" ''
	assert_equal "$(offers dconn-mpiexec true : --allow)" --allow-run-as-root
}
