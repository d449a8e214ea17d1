# Benchmarks print figures, and are no part of ctest. The target `benchmarks` builds them.
add_custom_target(benchmarks)

function(muster_benchmark name source)
  add_executable(${name} ${source})
  muster_own_target(${name})
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(benchmarks ${name})
endfunction()

muster_benchmark(many_tests many_tests.cpp muster::main)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  muster_benchmark(many_tests_mpi many_tests.cpp GTest::gtest MPI::MPI_CXX)
  target_compile_definitions(many_tests_mpi PRIVATE WITH_MPI)
endif()

if(TARGET CUDA::cublas)
  muster_benchmark(gate_kernels gate_kernels.cpp muster::main muster::cuda CUDA::cublas)
endif()
if(MUSTER_HAS_NCCL)
  muster_benchmark(recorder_cost recorder_cost.cpp muster::main muster::nccl)
  muster_benchmark(many_tests_nccl many_tests.cpp muster::main muster::nccl)
  target_compile_definitions(many_tests_nccl PRIVATE WITH_NCCL)
endif()
