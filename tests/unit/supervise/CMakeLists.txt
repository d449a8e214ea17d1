muster_unit_test(supervise_test
  case_results_test.cpp
  first_cause_test.cpp
  last_output_test.cpp
  launcher_blame_test.cpp
  nccl_test.cpp
  nonsense_test.cpp
  one_test.cpp
  program.cpp
  property_test.cpp
  simulated_rank.cpp
  simulation.cpp)
target_link_libraries(supervise_test PRIVATE muster_supervise)
