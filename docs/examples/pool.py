"""A pool of workers computes the squares of 0 to 9."""

from mpi4py.futures import MPIPoolExecutor


def square(number):
    return number * number


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        squares = list(pool.map(square, range(10)))
        print(f"{pool.num_workers} workers computed {squares}")
