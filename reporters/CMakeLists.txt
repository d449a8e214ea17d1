add_compile_options("$<$<CONFIG:Release>:-O2>")

set(style "${CMAKE_CURRENT_SOURCE_DIR}/html/page.css")
set(scripts dom.js grid.js plots.js ratios.js sweeps.js roofline.js history.js measurements.js
            topology.js main.js)
list(TRANSFORM scripts PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/html/")
set(assets "${CMAKE_CURRENT_BINARY_DIR}/html_assets.cpp")
add_custom_command(OUTPUT "${assets}"
  COMMAND "${CMAKE_COMMAND}" "-DSTYLE=${style}" "-DSCRIPTS=${scripts}" "-DOUTPUT=${assets}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake"
  DEPENDS "${style}" ${scripts} html/embed.cmake
  VERBATIM)

muster_library(muster_reporters
  console/console.cpp
  console/terminal.cpp
  data/csv.cpp
  data/json.cpp
  data/table.cpp
  data/table_file.cpp
  files.cpp
  github/actions.cpp
  github/annotations.cpp
  github/workflow_commands.cpp
  github/workspace.cpp
  html/data.cpp
  html/failures.cpp
  html/measurement_data.cpp
  html/page.cpp
  html/time_line.cpp
  junit/case.cpp
  junit/document.cpp
  junit/notes.cpp
  junit/properties.cpp
  junit/reader.cpp
  junit/values.cpp
  junit/writer.cpp
  junit/xml_reader.cpp
  markdown/measurements.cpp
  markdown/summary.cpp
  text/across_ranks.cpp
  text/bounded.cpp
  text/case_message.cpp
  text/encoding.cpp
  text/folds.cpp
  text/history_text.cpp
  text/measurement_columns.cpp
  text/measurement_list.cpp
  text/measurement_text.cpp
  text/overview.cpp
  text/printable.cpp
  text/shake_text.cpp
  text/sweeps.cpp
  "${assets}")
target_link_libraries(muster_reporters
  PUBLIC muster_core
  PRIVATE Boost::headers fmt::fmt nlohmann_json::nlohmann_json tinyxml2::tinyxml2)
target_include_directories(muster_reporters SYSTEM PRIVATE "${MUSTER_RAPIDJSON_INCLUDE_DIR}")
