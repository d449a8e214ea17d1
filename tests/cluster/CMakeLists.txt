# These tests run in the cluster of ci/cluster.sh, which skips them where it cannot be had.
function(cluster_entry name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS cluster)
endfunction()

# FindMPI finds only one of the two.
find_library(MUSTER_OPEN_MPI_LIBRARY mpi PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openmpi/lib" NO_DEFAULT_PATH)
find_path(MUSTER_OPEN_MPI_INCLUDE_DIR mpi.h PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openmpi/include" NO_DEFAULT_PATH)
find_library(MUSTER_MPICH_LIBRARY mpich)
find_path(MUSTER_MPICH_INCLUDE_DIR mpi.h PATHS "/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/mpich" NO_DEFAULT_PATH)
if(NOT (MUSTER_OPEN_MPI_LIBRARY AND MUSTER_OPEN_MPI_INCLUDE_DIR AND MUSTER_MPICH_LIBRARY
        AND MUSTER_MPICH_INCLUDE_DIR))
  cluster_entry(cluster_tests sh -c
    "echo 'They need Open MPI and MPICH, which ci/test.sh installs for root.' && exit 77")
  return()
endif()

foreach(mpi IN ITEMS OPEN_MPI MPICH)
  string(TOLOWER ${mpi}_calls calls)
  muster_library(${calls} subjects/mpi_calls.cpp)
  target_compile_definitions(${calls} PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_include_directories(${calls} SYSTEM PUBLIC "${MUSTER_${mpi}_INCLUDE_DIR}")
  target_link_libraries(${calls} PUBLIC "${MUSTER_${mpi}_LIBRARY}")
endforeach()

add_library(mpi_suite OBJECT subjects/mpi_suite.cpp subjects/recorded_suite.cpp)
add_library(mpi_linked_main OBJECT subjects/linked_main.cpp)
foreach(objects IN ITEMS mpi_suite mpi_linked_main)
  muster_own_target(${objects})
  target_compile_options(${objects} PRIVATE -O0 -g1)
endforeach()
target_link_libraries(mpi_suite PUBLIC GTest::gtest)
target_link_libraries(mpi_linked_main PUBLIC muster::muster)
foreach(mpi IN ITEMS open_mpi mpich)
  muster_test_program(${mpi}_linked)
  target_link_libraries(${mpi}_linked PRIVATE mpi_linked_main mpi_suite ${mpi}_calls)
  muster_test_program(${mpi}_plain subjects/plain_main.cpp)
  target_link_libraries(${mpi}_plain PRIVATE mpi_suite ${mpi}_calls)
endforeach()

muster_test_program(campaign_mpi_subject ../campaign/plain_subject.cpp)
target_compile_definitions(campaign_mpi_subject PRIVATE WITH_MPI)
target_link_libraries(campaign_mpi_subject PRIVATE campaign_injection open_mpi_calls GTest::gtest)
cluster_entry(fault_campaign_mpi "${PROJECT_SOURCE_DIR}/ci/cluster.sh" "$<TARGET_FILE:fault_campaign>"
              --build mpi --faults 10)

muster_test_program(cluster_tests launchers_test.cpp mpi_recorder_test.cpp nodes_test.cpp open_mpi_test.cpp
  profiles_test.cpp slurm_test.cpp)
target_link_libraries(cluster_tests PRIVATE muster_test_run muster_cluster GTest::gtest_main)
target_compile_definitions(cluster_tests PRIVATE "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\""
                           "OPEN_MPI_5_FOLDER=\"${PROJECT_BINARY_DIR}/open-mpi-5\""
                           "STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\"")
add_dependencies(cluster_tests open_mpi_linked mpich_linked open_mpi_plain mpich_plain faulty ordinary timed
                 standin_cuda standin_nvml standin_subject end_to_end_tests)
cluster_entry(cluster_tests "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "$<TARGET_FILE_DIR:cluster_tests>")

if(MUSTER_HAS_NCCL)
  muster_test_program(nccl_over_mpi subjects/nccl_over_mpi.cpp)
  target_link_libraries(nccl_over_mpi PRIVATE GTest::gtest open_mpi_calls MusterNccl::nccl CUDA::cudart_static)
  cluster_entry(nccl_over_mpi "${PROJECT_SOURCE_DIR}/ci/cluster.sh" "$<TARGET_FILE:muster_runner>" run
    --launcher mpirun.openmpi --needs nccl --ranks 4 --share-gpus "$<TARGET_FILE:nccl_over_mpi>")
endif()
