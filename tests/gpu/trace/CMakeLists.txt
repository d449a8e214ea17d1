muster_library(trace_test_kernels kernels.cu ../timing/spin.cu)
target_compile_options(trace_test_kernels PRIVATE -lineinfo)
target_link_libraries(trace_test_kernels PUBLIC muster::main muster::cuda)

muster_test_program(trace_tests trace_test.cpp)
target_link_libraries(trace_tests PRIVATE trace_test_kernels muster_test_support)
muster_discover_tests(trace_tests)

# For tools.sh, which needs a GPU and NVIDIA's profilers.
muster_test_program(profile_subject subject.cpp)
target_link_libraries(profile_subject PRIVATE trace_test_kernels)
