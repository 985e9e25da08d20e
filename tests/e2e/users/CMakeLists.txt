# A user's project, which starts its tests as the manual of FindMPI shows.
cmake_minimum_required(VERSION 3.10)
project(user C)
find_package(MPI REQUIRED)
add_executable(probe ../probes/mpi-probe.c)
target_link_libraries(probe MPI::MPI_C)

enable_testing()
set(MPIEXEC ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
add_test(NAME hello
	COMMAND ${MPIEXEC} 3 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:probe> ${MPIEXEC_POSTFLAGS} hello)
set_tests_properties(hello PROPERTIES PASS_REGULAR_EXPRESSION "ok hello, 3 ranks")
add_test(NAME appnum
	COMMAND ${MPIEXEC} 1 $<TARGET_FILE:probe> appnum 0 : -n 2 $<TARGET_FILE:probe> appnum 1)
add_test(NAME abort COMMAND ${MPIEXEC} 2 $<TARGET_FILE:probe> abort)
set_tests_properties(abort PROPERTIES WILL_FAIL TRUE)
