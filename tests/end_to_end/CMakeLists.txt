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

muster_unit_test(end_to_end_tests
  completion_test.cpp debugging_test.cpp ending_test.cpp exec_test.cpp fault_test.cpp
  machine_test.cpp plain_test.cpp run_test.cpp sharing_test.cpp speed_test.cpp)
target_link_libraries(end_to_end_tests PRIVATE muster_test_run)
target_compile_definitions(end_to_end_tests PRIVATE
                           "STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\"")
add_dependencies(end_to_end_tests calls_mpi faulty ordinary own_main plain timed standin_cuda
                 standin_nvml)

muster_test_program(commanding subjects/commanding.cpp)
target_compile_options(commanding PRIVATE -g1)
target_link_libraries(commanding PRIVATE muster::main)
target_sources(end_to_end_tests PRIVATE github_test.cpp)
set_property(SOURCE github_test.cpp sharing_test.cpp PROPERTY COMPILE_DEFINITIONS
  "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\"" "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\""
  "GENERATOR=\"${CMAKE_GENERATOR}\"" "CTEST_PROGRAM=\"${CMAKE_CTEST_COMMAND}\"")
add_dependencies(end_to_end_tests commanding)
