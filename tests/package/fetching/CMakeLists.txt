# A user's project that builds muster with its own tests.
cmake_minimum_required(VERSION 3.22)
project(my_tests CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(muster GIT_REPOSITORY "${URL}" GIT_TAG "${TAG}")
FetchContent_MakeAvailable(muster)

add_executable(my_tests "${muster_SOURCE_DIR}/docs/example/host_test.cpp")
target_link_libraries(my_tests PRIVATE muster::main)
if(TARGET muster::nccl)
  target_sources(my_tests PRIVATE "${muster_SOURCE_DIR}/docs/example/sum_test.cpp")
  target_link_libraries(my_tests PRIVATE muster::nccl)
endif()
muster_discover_tests(my_tests)
