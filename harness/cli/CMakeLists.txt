muster_library(muster_cli
  align.cpp
  compare.cpp
  completion.cpp
  ctest_entries.cpp
  ctest_properties.cpp
  exec.cpp
  merge.cpp
  option_table.cpp
  options.cpp
  plan.cpp
  profile.cpp
  profile_options.cpp
  report.cpp
  resource_spec.cpp
  run.cpp
  subcommands.cpp
  topology.cpp
  values.cpp
  verdict.cpp)
target_link_libraries(muster_cli PUBLIC muster_session PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# It runs once, and is slow to optimise. At -O0, its copies of the standard library's functions would
# slow the whole runner.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O1>")

add_executable(muster_runner main.cpp)
add_executable(muster::runner ALIAS muster_runner)
muster_own_target(muster_runner)
target_link_libraries(muster_runner PRIVATE muster_cli)
set_target_properties(muster_runner PROPERTIES OUTPUT_NAME muster INSTALL_RPATH_USE_LINK_PATH ON)
