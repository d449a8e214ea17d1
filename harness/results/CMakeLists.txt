muster_library(muster_results
  earlier_run.cpp
  history.cpp
  journal.cpp
  open_failures.cpp
  output_folder.cpp
  present_state.cpp
  rank_files.cpp
  results.cpp
  run_folders.cpp
  run_state.cpp
  unchecked_tests.cpp)
target_link_libraries(muster_results PUBLIC muster_reporters muster_supervise
                      PRIVATE nlohmann_json::nlohmann_json)
