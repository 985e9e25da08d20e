#!/bin/sh
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --output=hello.out
srun --mpi=pmix_dconn ./hello
