if(MUSTER_HAS_NCCL)
  target_sources(kernel_tests PRIVATE host_test.cpp mesh_test.cpp parts_test.cpp speed_test.cpp)
  target_link_libraries(kernel_tests PRIVATE collective_gemm collective_gemm_reference)
endif()
