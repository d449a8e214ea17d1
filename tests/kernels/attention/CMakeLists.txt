if(MUSTER_HAS_CUDA)
  target_sources(kernel_tests PRIVATE attention_test.cpp host_test.cpp speed_test.cpp)
  target_link_libraries(kernel_tests PRIVATE attention hopper muster::cuda)
endif()
