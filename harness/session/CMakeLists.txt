muster_library(muster_session
  baselines.cpp
  collection.cpp
  ctest_resources.cpp
  discovery.cpp
  googletest_flags.cpp
  launching.cpp
  preparation.cpp
  publish.cpp
  run_settings.cpp
  session.cpp
  survey.cpp)
target_compile_definitions(muster_session PUBLIC "MUSTER_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(muster_session PUBLIC muster_cluster muster_profile muster_run muster_topology)
