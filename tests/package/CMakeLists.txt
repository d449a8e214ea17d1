add_test(NAME package_test
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh" "${PROJECT_BINARY_DIR}"
                 "${CMAKE_COMMAND}" "${CMAKE_CTEST_COMMAND}" -G "${CMAKE_GENERATOR}"
                 "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
                 "-DGTest_DIR=${GTest_DIR}")
add_test(NAME includes_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/includes_test.sh")

# Never built here. It gives clang-tidy the commands for the sources that package_test builds.
set(example "${PROJECT_SOURCE_DIR}/docs/example")
add_library(package_sources OBJECT EXCLUDE_FROM_ALL project/suites.cpp "${example}/host_test.cpp")
set_target_properties(package_sources PROPERTIES CXX_STANDARD 17)
target_link_libraries(package_sources PRIVATE muster::main)
if(MUSTER_HAS_NCCL)
  target_sources(package_sources PRIVATE "${example}/sum_test.cpp")
  target_link_libraries(package_sources PRIVATE muster::nccl)
endif()
