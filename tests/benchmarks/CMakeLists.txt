# Benchmarks print figures, and are no part of ctest.
if(MUSTER_HAS_NCCL)
  muster_test_program(recorder_cost recorder_cost.cpp)
  target_link_libraries(recorder_cost PRIVATE muster::main muster::nccl)
endif()
