muster_unit_test(profile_tests align_test.cpp installed_test.cpp profile_test.cpp readers_test.cpp)
target_link_libraries(profile_tests PRIVATE muster_profile muster_test_run)
target_compile_definitions(profile_tests PRIVATE "OWN_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
muster_test_program(standin_subject stand_ins/subject.cpp)
target_link_libraries(standin_subject PRIVATE muster::main)
add_dependencies(profile_tests standin_subject)

muster_test_program(print_cupti stand_ins/print_cupti.cpp ../../fixtures/trace/cupti_library.cpp)
target_compile_definitions(print_cupti PRIVATE "MUSTER_CUPTI_FOLDER=\"\"")
target_link_libraries(print_cupti PRIVATE muster_core ${CMAKE_DL_LIBS})
target_sources(profile_tests PRIVATE cupti_test.cpp)
target_compile_definitions(profile_tests PRIVATE "ANY_LIBRARY=\"$<TARGET_FILE:standin_nvml>\""
                           "STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\"")
add_dependencies(profile_tests print_cupti standin_cuda standin_nvml)

if(TARGET muster_tracer)
  muster_test_program(standin_traced stand_ins/traced.cpp)
  target_include_directories(standin_traced SYSTEM PRIVATE ${MUSTER_CUPTI_HEADERS}
                             ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(standin_traced PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(standin_traced PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(profile_tests standin_traced)
  target_compile_definitions(profile_tests PRIVATE HAS_TRACER)
endif()
