# A step that is started by a rank of another job, under that job's launcher or ours.
# lab: -N 2
# heavy
# shellcheck disable=SC2016 # the ranks expand their own variables

load cluster

# The ranks of a job outnumber the cores of a test machine.
export OMPI_MCA_mpi_yield_when_idle=1

INNER_SRUN="${SRUN[*]} --overlap -N2 -n4"
INNER_RUN='dconn run -N2 -n4'

# assert_inner_passed COUNT: with no complaint from any library.
assert_inner_passed() {
	assert_status 0
	assert_lines "$1" '^ok nodes, 4 ranks$'
	assert_lines 0 . err
}

@test "a rank of Open MPI's mpirun starts a step" {
	allocate -N2 --ntasks-per-node=2
	launch mpirun.openmpi -n 1 sh -c "$INNER_SRUN mpi-probe nodes 2"
	assert_inner_passed 1
}

@test "a program that has called MPI_Init under no launcher starts dconn run" {
	launch mpi-probe runs "$INNER_RUN mpi-probe nodes 2"
	assert_inner_passed 1
}

@test "a rank of dconn run starts srun, whose ranks get none of its defaults" {
	allocate -N2 --ntasks-per-node=2
	launch dconn run -n1 mpi-probe runs "$INNER_SRUN mpi-probe nodes 2"
	assert_inner_passed 1
}

@test "Open MPI starts inside a job of Flux" {
	FLUX_JOB_ID=f1 FLUX_PMI_LIBRARY_PATH=/no/libpmi.so OMPI_MCA_pmix=flux OMPI_MCA_schizo=flux \
		step -N2 --ntasks-per-node=2 mpi-probe nodes 2
	assert_inner_passed 1
}

# launchers_of COMMAND...: the names of the variables that launchers use, as a rank has them.
# Those with which Slurm 23.11 and later configure an inner mpirun describe no job, and may stay.
launchers_of() {
	launch "$@" env
	assert_status 0
	cut -d= -f1 out | grep -E '^(OMPI_|ORTE_|PMIX?_|MPI|HYD|SLURM_(PMI|PROCID|LOCALID))' |
		grep -vE '^(HYDRA_BOOTSTRAP|HYDRA_LAUNCHER_EXTRA_ARGS|OMPI_MCA_plm_slurm_args)$' | sort -u >names
}

# assert_hidden 'INNER LAUNCHER' OUTER...: the inner rank cannot tell that there is an outer.
assert_hidden() {
	local inner
	read -ra inner <<<"$1"
	launchers_of "${inner[@]}"
	mv names alone
	launchers_of "${@:2}" "${inner[@]}"
	diff -u alone names
}

@test "no variable of mpirun, Hydra or Slurm's pmi2 plugin reaches a rank" {
	allocate -N1
	for inner in "${SRUN[*]} --overlap -n1" 'dconn run -n1'; do
		# mpirun's own defaults are settings like a user's.
		assert_hidden "$inner" mpirun.openmpi -n 1 \
			env -u OMPI_MCA_orte_tmpdir_base -u PMIX_MCA_mca_base_component_show_load_errors
		assert_hidden "$inner" mpiexec.mpich -pmi-port -n 1
		assert_hidden "$inner" srun --mpi=pmi2 -n1
	done
	assert_hidden "${SRUN[*]} --overlap -n1" dconn run -n1
}

@test "the user's own settings stay, also one that replaces a default of the outer step" {
	settings=(OMPI_MCA_ess_base_stream_buffering=0
		OMPI_MCA_btl='self,tcp' OMPI_MCA_ess=pmi OMPI_MCA_btl_tcp_if_include=lo
		OMPI_UNIVERSE_SIZE=9 PMIX_MCA_gds=hash PMIX_MCA_psec=native PMI_DEBUG=0 FLUX_URI=x)
	allocate -N1
	launch env "${settings[@]}" dconn run -n1 env OMPI_MCA_schizo=^flux "${SRUN[@]}" -n1 env
	for setting in "${settings[@]}" OMPI_MCA_schizo=^flux; do grep -Fx "$setting" out; done
}
