muster_library(muster_session
  against.cpp
  align.cpp
  axes.cpp
  baselines.cpp
  compare.cpp
  ctest/discovery.cpp
  ctest/entries.cpp
  ctest/reach.cpp
  ctest/registrations.cpp
  ctest/properties.cpp
  ctest/resources.cpp
  exec.cpp
  googletest_flags.cpp
  launching.cpp
  manifest.cpp
  merge.cpp
  old_libraries.cpp
  old_paths.cpp
  old_program.cpp
  old_suites.cpp
  plan.cpp
  prefix.cpp
  preparation.cpp
  profile.cpp
  publish.cpp
  pytest.cpp
  reduce.cpp
  report.cpp
  rerun.cpp
  rerun_selection.cpp
  run_settings.cpp
  run_tests.cpp
  session.cpp
  shaking.cpp
  shards.cpp
  suites.cpp
  survey.cpp)
target_compile_definitions(muster_session PUBLIC "MUSTER_VERSION=\"${PROJECT_VERSION}\"")
file(RELATIVE_PATH python_folder
     "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/muster/python")
set_property(SOURCE pytest.cpp PROPERTY COMPILE_DEFINITIONS "MUSTER_PYTHON_FOLDER=\"${python_folder}\""
             "MUSTER_PYTHON_SOURCE=\"${PROJECT_SOURCE_DIR}/fixtures/python\"")
file(RELATIVE_PATH prefix_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH package_folder
     "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/muster")
set_property(SOURCE prefix.cpp PROPERTY COMPILE_DEFINITIONS "MUSTER_PREFIX_FOLDER=\"${prefix_folder}\""
             "MUSTER_PACKAGE_FOLDER=\"${package_folder}\"")
target_link_libraries(muster_session PUBLIC muster_cluster muster_profile muster_run muster_topology
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json)
