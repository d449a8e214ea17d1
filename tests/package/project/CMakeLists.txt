# A user's project: the manual's example, and each form of muster_discover_tests.
cmake_minimum_required(VERSION 3.22)
project(user CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-ffast-math -fvisibility=hidden)  # which must not reach muster's GPU sources
enable_testing()
add_subdirectory("${EXAMPLE}" example)

find_package(muster 0.1 REQUIRED)
add_executable(suites suites.cpp)
target_link_libraries(suites PRIVATE muster::main)
muster_discover_tests(suites RANKS 3 EXTRA_ARGS --env "GIVEN=a \"b\" \${c}")
muster_discover_tests(suites PER TEST TEST_PREFIX "each." EXTRA_ARGS --gtest_filter=Skips.*)
muster_discover_tests(suites PER BINARY TEST_PREFIX "whole." PROPERTIES WILL_FAIL ON)

add_executable(unbuilt EXCLUDE_FROM_ALL suites.cpp)
muster_discover_tests(unbuilt)
