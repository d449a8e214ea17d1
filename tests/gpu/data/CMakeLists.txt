muster_test_program(data_tests buffer_test.cu element_test.cpp matchers_test.cpp random_test.cpp)
target_compile_options(data_tests PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>")
target_link_libraries(data_tests PRIVATE muster::main muster::cuda)
muster_discover_tests(data_tests)
