set(style "${CMAKE_CURRENT_SOURCE_DIR}/html/page.css")
set(scripts dom.js grid.js plots.js topology.js main.js)
list(TRANSFORM scripts PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/html/")
set(assets "${CMAKE_CURRENT_BINARY_DIR}/html_assets.cpp")
add_custom_command(OUTPUT "${assets}"
  COMMAND "${CMAKE_COMMAND}" "-DSTYLE=${style}" "-DSCRIPTS=${scripts}" "-DOUTPUT=${assets}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake"
  DEPENDS "${style}" ${scripts} html/embed.cmake
  VERBATIM)

muster_library(muster_reporters
  account.cpp
  across_ranks.cpp
  annotations.cpp
  bounded.cpp
  console.cpp
  csv.cpp
  encoding.cpp
  files.cpp
  github_actions.cpp
  html/data.cpp
  html/failures.cpp
  html/log_excerpt.cpp
  html/page.cpp
  json.cpp
  junit_case.cpp
  junit_document.cpp
  junit_notes.cpp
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
  step_summary.cpp
  table.cpp
  table_file.cpp
  terminal.cpp
  workflow_commands.cpp
  workspace.cpp
  xml_reader.cpp
  xml_writer.cpp
  "${assets}")
target_link_libraries(muster_reporters
  PUBLIC muster_core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json tinyxml2::tinyxml2)
