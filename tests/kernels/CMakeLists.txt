muster_test_program(kernel_tests ring_test.cpp shard_layout_test.cpp)
target_link_libraries(kernel_tests PRIVATE collectives muster::main)
if(MUSTER_HAS_NCCL)
  target_sources(kernel_tests PRIVATE
    all_reduce_speed_test.cpp nccl_all_reduce_test.cpp peer_all_reduce_test.cpp peer_launch_test.cpp)
  target_link_libraries(kernel_tests PRIVATE muster::nccl)
endif()
muster_discover_tests(kernel_tests)
