#!/bin/sh
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --output=couple.out
srun --mpi=pmix_dconn -N 1 -n 2 ./ocean || scancel "$SLURM_JOB_ID" &
srun --mpi=pmix_dconn -N 1 -n 2 ./atmosphere || scancel "$SLURM_JOB_ID"
wait
