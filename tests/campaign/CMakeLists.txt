muster_library(campaign_scenario scenario.cpp)

muster_library(campaign_injection injection.cpp misdeeds.cpp)
# An optimiser could turn the endless recursion into a loop.
target_compile_options(campaign_injection PRIVATE -O0)
target_link_libraries(campaign_injection PUBLIC campaign_scenario)

muster_test_program(campaign_subject subject.cpp)
target_link_libraries(campaign_subject PRIVATE campaign_injection muster::main)

muster_test_program(campaign_plain_subject plain_subject.cpp)
target_link_libraries(campaign_plain_subject PRIVATE campaign_injection GTest::gtest)

muster_test_program(fault_campaign main.cpp oracle.cpp trial.cpp)
target_link_libraries(fault_campaign
  PRIVATE campaign_scenario muster_test_support nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(fault_campaign PRIVATE
  "CAMPAIGN_RUNNER=\"$<TARGET_FILE:muster_runner>\""
  "CAMPAIGN_PYTEST_SUBJECT=\"${CMAKE_CURRENT_SOURCE_DIR}/subject.py\""
  "CAMPAIGN_SUBJECT=\"$<TARGET_FILE:campaign_subject>\"")
add_dependencies(fault_campaign campaign_subject campaign_plain_subject muster_runner)

add_test(NAME fault_campaign COMMAND fault_campaign --faults 100 --seed 1 --jobs 2)
add_test(NAME fault_campaign_plain COMMAND fault_campaign --build plain --faults 60 --jobs 2)
set_tests_properties(fault_campaign fault_campaign_plain PROPERTIES TIMEOUT 600)

execute_process(COMMAND /usr/bin/python3 -c "import pytest" RESULT_VARIABLE lacks_pytest ERROR_QUIET)
if(NOT lacks_pytest)
  add_test(NAME fault_campaign_pytest COMMAND fault_campaign --build pytest --faults 20 --jobs 2)
  set_tests_properties(fault_campaign_pytest PROPERTIES TIMEOUT 600)
endif()

add_subdirectory(routes)
