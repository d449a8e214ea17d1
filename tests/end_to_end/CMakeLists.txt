foreach(subject IN ITEMS faulty ordinary own_main plain timed)
  muster_test_program(${subject} subjects/${subject}.cpp)
  target_compile_options(${subject} PRIVATE -g1)
endforeach()
target_link_libraries(faulty PRIVATE muster::main)
target_link_libraries(ordinary PRIVATE muster::main)
target_link_libraries(timed PRIVATE muster::main)
target_link_libraries(own_main PRIVATE muster::muster)
target_link_libraries(plain PRIVATE GTest::gtest)

add_library(stuck_library MODULE subjects/stuck_library.cpp)
add_dependencies(faulty stuck_library)
target_compile_definitions(faulty PRIVATE "STUCK_LIBRARY=\"$<TARGET_FILE:stuck_library>\"")
target_link_libraries(faulty PRIVATE ${CMAKE_DL_LIBS})

add_library(standin_mpi SHARED subjects/calls_mpi.cpp)
target_compile_definitions(standin_mpi PRIVATE AS_LIBRARY)
muster_test_program(calls_mpi subjects/calls_mpi.cpp)
target_link_libraries(calls_mpi PRIVATE standin_mpi)

add_library(standin_nccl_library SHARED subjects/nccl_children.cpp subjects/nccl_library.cpp)
target_include_directories(standin_nccl_library PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(standin_nccl_library PRIVATE AS_LIBRARY)
add_library(nccl_caller MODULE subjects/nccl_children.cpp subjects/nccl_library.cpp)
target_link_libraries(nccl_caller PRIVATE standin_nccl_library)
muster_test_program(host subjects/host.cpp)
target_compile_options(host PRIVATE -g1)
target_compile_definitions(host PRIVATE "CALLER_LIBRARY=\"$<TARGET_FILE:nccl_caller>\"")
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(host nccl_caller)

muster_unit_test(end_to_end_tests
  completion_test.cpp debugging_test.cpp ending_test.cpp exec_test.cpp fault_test.cpp
  machine_test.cpp plain_test.cpp preload_test.cpp run_test.cpp sharing_test.cpp speed_test.cpp)
target_link_libraries(end_to_end_tests PRIVATE muster_test_run)
target_compile_definitions(end_to_end_tests PRIVATE
                           "STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\"")
add_dependencies(end_to_end_tests calls_mpi faulty host ordinary own_main plain timed standin_cuda
                 standin_nvml)

muster_test_program(commanding subjects/commanding.cpp)
target_compile_options(commanding PRIVATE -g1)
target_link_libraries(commanding PRIVATE muster::main)
target_sources(end_to_end_tests PRIVATE github_test.cpp)
set(cmake_definitions
  "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\"" "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\""
  "GENERATOR=\"${CMAKE_GENERATOR}\"" "CTEST_PROGRAM=\"${CMAKE_CTEST_COMMAND}\"")
set_property(SOURCE github_test.cpp sharing_test.cpp PROPERTY COMPILE_DEFINITIONS
             ${cmake_definitions})
add_dependencies(end_to_end_tests commanding)

# One object serves with and without the sanitizer, whose memset checks its bounds by itself.
add_library(varying_object OBJECT subjects/varying.cpp)
muster_own_target(varying_object)
target_compile_options(varying_object PRIVATE -O0 -g1)
target_compile_definitions(varying_object PRIVATE LINKED)
target_link_libraries(varying_object PUBLIC muster::muster)
muster_test_program(varying)
target_link_libraries(varying PRIVATE varying_object)
muster_test_program(varying_plain subjects/varying.cpp)
target_link_libraries(varying_plain PRIVATE GTest::gtest)

muster_unit_test(evidence_tests
  baseline_test.cpp ctest_test.cpp logs_test.cpp merge_test.cpp options_test.cpp report_test.cpp
  unchecked_test.cpp)
target_link_libraries(evidence_tests PRIVATE muster_test_run)
target_compile_definitions(evidence_tests PRIVATE ${cmake_definitions})
add_dependencies(evidence_tests ordinary timed varying varying_plain)

muster_test_program(looping subjects/looping.cpp)
target_link_libraries(looping PRIVATE muster::muster)
muster_unit_test(daily_tests latest_test.cpp repeats_test.cpp rerun_test.cpp suites_test.cpp)
target_link_libraries(daily_tests PRIVATE muster_test_run)
add_dependencies(daily_tests looping)

muster_test_program(scripted subjects/scripted.cpp)
target_link_libraries(scripted PRIVATE muster::muster ${CMAKE_DL_LIBS})
muster_unit_test(against_tests against_ctest_test.cpp against_labels_test.cpp against_paths_test.cpp
                 against_pytest_test.cpp against_suites_test.cpp against_test.cpp)
target_link_libraries(against_tests PRIVATE muster_test_run nlohmann_json::nlohmann_json)
target_compile_definitions(against_tests PRIVATE ${cmake_definitions}
                           "COMPILER=\"${CMAKE_CXX_COMPILER}\"")
add_dependencies(against_tests scripted)

# A sanitized build runs under neither valgrind nor another sanitizer.
include(CheckLinkerFlag)
check_linker_flag(CXX -fsanitize=address MUSTER_LINKS_ASAN)
if(MUSTER_LINKS_ASAN AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  muster_test_program(varying_asan)
  target_link_libraries(varying_asan PRIVATE varying_object)
  target_link_options(varying_asan PRIVATE -fsanitize=address)
  target_compile_definitions(evidence_tests PRIVATE CAN_CHECK_MEMORY)
  add_dependencies(evidence_tests varying_asan)
endif()

muster_test_program(swept subjects/swept.cpp)
target_link_libraries(swept PRIVATE muster::main)
muster_unit_test(sweep_tests axes_test.cpp history_test.cpp)
target_link_libraries(sweep_tests PRIVATE muster_test_run)
add_dependencies(sweep_tests swept)
