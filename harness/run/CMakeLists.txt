muster_library(muster_run
  agenda.cpp
  agenda_commands.cpp
  channel.cpp
  command_reports.cpp
  command_source.cpp
  event_loop.cpp
  googletest_stream.cpp
  gpu_locks.cpp
  group.cpp
  journal.cpp
  ledger.cpp
  linked_source.cpp
  local_site.cpp
  output_folder.cpp
  output_pipe.cpp
  plain_source.cpp
  run_folders.cpp
  queue.cpp
  reported_cases.cpp
  results.cpp
  runner.cpp
  sources.cpp
  switchboard.cpp
  unpaced_source.cpp)
target_link_libraries(muster_run
  PUBLIC muster_core muster_reporters muster_gate muster_plan muster_launch muster_supervise
  PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
