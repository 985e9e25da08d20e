"""The ranks count themselves, and rank 0 prints the number."""

from mpi4py import MPI

count = MPI.COMM_WORLD.allreduce(1)
if MPI.COMM_WORLD.rank == 0:
    print(f"Hello from {count} ranks of Python")
