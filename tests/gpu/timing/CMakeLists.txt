muster_test_program(timing_tests spin.cu timing_test.cpp)
target_link_libraries(timing_tests PRIVATE muster::main muster::cuda)
muster_discover_tests(timing_tests)
