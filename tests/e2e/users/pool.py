"""A user's pool of workers, which takes its size from the launcher."""

from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        print(f"{pool.num_workers} workers, sum {sum(pool.map(pow, range(10), [2] * 10))}")
