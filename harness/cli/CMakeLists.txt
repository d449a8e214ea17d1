muster_library(muster_cli
  align.cpp
  baselines.cpp
  collection.cpp
  compare.cpp
  completion.cpp
  conduct.cpp
  ctest_entries.cpp
  ctest_properties.cpp
  ctest_resources.cpp
  discovery.cpp
  exec.cpp
  googletest_flags.cpp
  launching.cpp
  merge.cpp
  option_table.cpp
  options.cpp
  plan.cpp
  preparation.cpp
  profile.cpp
  profile_options.cpp
  publish.cpp
  rank_files.cpp
  report.cpp
  run.cpp
  run_settings.cpp
  subcommands.cpp
  survey.cpp
  topology.cpp
  values.cpp)
target_compile_definitions(muster_cli PUBLIC "MUSTER_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(muster_cli PUBLIC muster_cluster muster_run muster_topology
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(muster_cli PUBLIC muster_profile)
# It runs once, and is slow to optimise. At -O0, its copies of the standard library's functions would
# slow the whole runner.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O1>")

add_executable(muster_runner main.cpp)
add_executable(muster::runner ALIAS muster_runner)
muster_own_target(muster_runner)
target_link_libraries(muster_runner PRIVATE muster_cli)
set_target_properties(muster_runner PROPERTIES OUTPUT_NAME muster INSTALL_RPATH_USE_LINK_PATH ON)
