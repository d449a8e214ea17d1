# With MUSTER_LIBFUZZER, which ci/fuzz.sh sets, each target is a fuzzer. Otherwise they replay their
# seeds, as one test.
find_package(EXPAT QUIET)
if(NOT EXPAT_FOUND AND NOT MUSTER_LIBFUZZER)
  add_test(NAME fuzz_seeds COMMAND sh -c "echo 'Expat was not found' && exit 77")
  set_tests_properties(fuzz_seeds PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

set(reports reports.cpp xml_outline.cpp)
set(for_reports muster_reporters nlohmann_json::nlohmann_json EXPAT::EXPAT)

if(NOT MUSTER_LIBFUZZER)
  muster_test_program(fuzz_seeds
    baseline.cpp journal.cpp junit.cpp protocol.cpp replay.cpp topology.cpp ${reports})
  target_link_libraries(fuzz_seeds PRIVATE muster_run muster_topology ${for_reports})
  add_test(NAME fuzz_seeds COMMAND fuzz_seeds "${CMAKE_CURRENT_SOURCE_DIR}/seeds")
  set_tests_properties(fuzz_seeds PROPERTIES TIMEOUT 600)
  return()
endif()

muster_library(fuzz_reports ${reports})
target_link_libraries(fuzz_reports PUBLIC ${for_reports})

# fuzzer(name library...)
function(fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp libfuzzer.cpp)
  muster_own_target(fuzz_${name})
  target_compile_definitions(fuzz_${name} PRIVATE FUZZ_TARGET=${name})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()
fuzzer(baseline muster_gate muster_reporters)
fuzzer(journal muster_run fuzz_reports)
fuzzer(junit fuzz_reports)
fuzzer(protocol muster_core)
fuzzer(topology muster_topology)
