muster_unit_test(harness_tests cluster_test.cpp comparison_test.cpp coverage_test.cpp daily_test.cpp
  gate_test.cpp googletest_stream_test.cpp launch_test.cpp plan_test.cpp run_test.cpp
  retries_test.cpp save_test.cpp)
target_link_libraries(harness_tests PRIVATE muster_cli muster_test_support)

muster_unit_test(turns_tests paired_gate_test.cpp turns_test.cpp)
target_link_libraries(turns_tests PRIVATE muster_gate muster_supervise)
