muster_library(muster_test_support process.cpp)
target_link_libraries(muster_test_support PUBLIC muster_core)

muster_library(muster_test_run muster_run.cpp)
target_compile_options(muster_test_run PRIVATE -O0)
target_link_libraries(muster_test_run PUBLIC muster_test_support GTest::gmock
                      PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(muster_test_run muster_runner)
if(MusterBacktrace_FOUND)
  target_compile_definitions(muster_test_run INTERFACE MUSTER_HAS_LIBBACKTRACE)
endif()
