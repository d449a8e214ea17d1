muster_library(muster_run
  agenda.cpp
  channel.cpp
  event_loop.cpp
  group.cpp
  journal.cpp
  ledger.cpp
  linked_source.cpp
  output_folder.cpp
  queue.cpp
  results.cpp
  runner.cpp
  switchboard.cpp)
target_link_libraries(muster_run
  PUBLIC muster_core muster_reporters muster_gate muster_plan muster_launch muster_supervise
  PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
