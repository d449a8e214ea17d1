# The entries of a multi-config project would need a configuration to be named.
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")

muster_test_program(route_campaign
  ctest.cpp damage.cpp file_damage.cpp main.cpp routes.cpp run_damage.cpp tally.cpp trial.cpp
  workspace.cpp)
target_link_libraries(route_campaign PRIVATE campaign_scenario muster_test_support Threads::Threads)
target_compile_definitions(route_campaign PRIVATE
  "CAMPAIGN_CMAKE=\"${CMAKE_COMMAND}\""
  "CAMPAIGN_CTEST=\"${CMAKE_CTEST_COMMAND}\""
  "CAMPAIGN_GENERATOR=\"${generator}\""
  "CAMPAIGN_ENTRIES=\"${CMAKE_CURRENT_SOURCE_DIR}/entries\"")
add_dependencies(route_campaign campaign_subject campaign_plain_subject muster_runner)

add_test(NAME route_campaign COMMAND route_campaign --trials 150 --seed 1 --jobs 2)
set_tests_properties(route_campaign PROPERTIES TIMEOUT 600)
