set(toolchain -G "${CMAKE_GENERATOR}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
              "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}" "-DGTest_DIR=${GTest_DIR}"
              "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")
function(add_package_test name)
  add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh" "${PROJECT_BINARY_DIR}"
                                "${CMAKE_COMMAND}" ${toolchain} ${ARGN})
  # cpack writes to the build folder.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK cpack)
endfunction()

if(MUSTER_INSTALL AND PROJECT_IS_TOP_LEVEL)
  add_package_test(package_test)
  add_package_test(deb_test)
  add_package_test(gates_test)
endif()
set(cuda -DMUSTER_CUDA=OFF)
if(MUSTER_HAS_CUDA)
  set(cuda "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}")
endif()
add_package_test(fetch_test "${cuda}" "-DBoost_DIR=${Boost_DIR}"
                 "-DMUSTER_TINYXML2_INCLUDE_DIR=${MUSTER_TINYXML2_INCLUDE_DIR}"
                 "-DMUSTER_TINYXML2_LIBRARY=${MUSTER_TINYXML2_LIBRARY}"
                 "-DMUSTER_TOML_INCLUDE_DIR=${MUSTER_TOML_INCLUDE_DIR}"
                 "-Dfmt_DIR=${fmt_DIR}" "-DCLI11_DIR=${CLI11_DIR}"
                 "-Dnlohmann_json_DIR=${nlohmann_json_DIR}"
                 "-DMUSTER_RAPIDJSON_INCLUDE_DIR=${MUSTER_RAPIDJSON_INCLUDE_DIR}")
add_package_test(too_old_test)
add_test(NAME includes_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/includes_test.sh")

# Never built here. It gives clang-tidy the commands for the sources that package_test builds.
set(example "${PROJECT_SOURCE_DIR}/docs/example")
add_library(package_sources OBJECT EXCLUDE_FROM_ALL installed/plain_suite.cpp project/suites.cpp
            "${example}/host_test.cpp")
set_target_properties(package_sources PROPERTIES CXX_STANDARD 17)
target_link_libraries(package_sources PRIVATE muster::main)
if(MUSTER_HAS_NCCL)
  target_sources(package_sources PRIVATE "${example}/sum_test.cpp")
  target_link_libraries(package_sources PRIVATE muster::nccl)
endif()
