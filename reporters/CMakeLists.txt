muster_library(muster_reporters
  account.cpp
  across_ranks.cpp
  bounded.cpp
  console.cpp
  csv.cpp
  encoding.cpp
  files.cpp
  json.cpp
  junit_case.cpp
  junit_document.cpp
  junit_properties.cpp
  junit_reader.cpp
  junit_values.cpp
  junit_writer.cpp
  markdown.cpp
  markdown_measurements.cpp
  measurement_list.cpp
  measurement_text.cpp
  overview.cpp
  printable.cpp
  terminal.cpp
  xml_writer.cpp)
target_link_libraries(muster_reporters
  PUBLIC muster_core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json tinyxml2::tinyxml2)
