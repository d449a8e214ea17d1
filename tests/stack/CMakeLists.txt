if(MUSTER_HAS_NCCL)
  muster_test_program(stack_example steps.cu stack_test.cpp)
  target_link_libraries(stack_example PRIVATE attention moe hopper muster::main muster::cuda)
  muster_discover_tests(stack_example)

  if(MUSTER_TESTS)
    add_test(NAME stack_needs_peer_access COMMAND "${CMAKE_COMMAND}" -E env
      --unset=CUDA_VISIBLE_DEVICES --unset=MUSTER_FLAGS "MUSTER_STANDIN=gpus=4 peer=1-3"
      "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:standin_cuda>:$ENV{LD_LIBRARY_PATH}"
      "$<TARGET_FILE:muster_runner>" plan "$<TARGET_FILE:stack_example>")
    set_tests_properties(stack_needs_peer_access PROPERTIES
      PASS_REGULAR_EXPRESSION "2 ranks on GPUs 1, 3:\n  Layers.AllInGraph\n")
  endif()
endif()
