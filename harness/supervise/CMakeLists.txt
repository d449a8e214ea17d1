muster_library(muster_supervise
  last_output.cpp
  nccl_lineup.cpp
  passes.cpp
  step_judge.cpp
  step_results.cpp
  step_sequence.cpp
  supervisor.cpp
  vote.cpp)
target_link_libraries(muster_supervise PUBLIC muster_core)
