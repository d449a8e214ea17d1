# What ci/check-install.sh builds against an installation: the manual's example, and a plain suite.
cmake_minimum_required(VERSION 3.22)
project(user CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
enable_testing()
add_subdirectory("${INSTALLED_IN}/share/doc/muster/docs/example" example)

find_package(GTest CONFIG REQUIRED)
add_executable(plain_suite plain_suite.cpp)
target_compile_options(plain_suite PRIVATE -g1)
target_link_libraries(plain_suite PRIVATE GTest::gtest_main)
