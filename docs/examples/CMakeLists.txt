# A project whose one test runs hello with 4 ranks.
cmake_minimum_required(VERSION 3.10)
project(hello C)
find_package(MPI REQUIRED)
add_executable(hello hello.c)
target_link_libraries(hello MPI::MPI_C)

enable_testing()
add_test(NAME hello COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:hello>)
set_tests_properties(hello PROPERTIES PASS_REGULAR_EXPRESSION "Hello from 4 ranks")
