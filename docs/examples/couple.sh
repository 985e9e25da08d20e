#!/bin/sh
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --output=couple.out
srun --mpi=pmix_dconn -N 1 -n 2 ./ocean &
srun --mpi=pmix_dconn -N 1 -n 2 ./atmosphere
wait
