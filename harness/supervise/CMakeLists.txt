muster_library(muster_supervise
  itinerary.cpp
  last_output.cpp
  nccl_lineup.cpp
  passes.cpp
  step_judge.cpp
  step_results.cpp
  supervisor.cpp
  vote.cpp)
target_link_libraries(muster_supervise PUBLIC muster_core)
