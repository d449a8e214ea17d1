muster_unit_test(reporters_test
  case_message_test.cpp
  console_test.cpp
  files_test.cpp
  github_test.cpp
  history_test.cpp
  html_test.cpp
  junit_reader_test.cpp
  junit_writer_test.cpp
  measurement_test.cpp
  merge_test.cpp
  samples.cpp)
target_link_libraries(reporters_test
  PRIVATE muster_results nlohmann_json::nlohmann_json Threads::Threads)
