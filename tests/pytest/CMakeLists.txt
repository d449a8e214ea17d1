muster_unit_test(pytest_tests faults_test.cpp gpu_test.cpp habits_test.cpp runner_test.cpp)
target_link_libraries(pytest_tests PRIVATE muster_test_run)
target_compile_definitions(pytest_tests PRIVATE
  "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\"" "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\""
  "GENERATOR=\"${CMAKE_GENERATOR}\"" "CTEST_PROGRAM=\"${CMAKE_CTEST_COMMAND}\"")
