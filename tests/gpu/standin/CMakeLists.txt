muster_test_program(standin_gpu_subject cupti.cpp devices.cpp escapes.cpp kernels.cpp nccl.cpp
                    runtime.cpp subject.cpp)
target_link_libraries(standin_gpu_subject PRIVATE
                      several_gpus_cases muster::main muster::nccl ${CMAKE_DL_LIBS})

muster_unit_test(standin_gpu_tests first_contact_test.cpp standin_test.cpp)
target_link_libraries(standin_gpu_tests PRIVATE muster_test_run)
target_compile_definitions(standin_gpu_tests PRIVATE "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\""
                           "STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\"")
add_dependencies(standin_gpu_tests standin_gpu_subject standin_cuda standin_nvml)

if(TARGET muster_tracer)
  target_include_directories(standin_gpu_subject SYSTEM PRIVATE "${MUSTER_CUPTI_HEADERS}")
  set_target_properties(standin_gpu_subject PROPERTIES ENABLE_EXPORTS ON)
  target_compile_definitions(standin_gpu_subject PRIVATE HAS_TRACER)
  target_compile_definitions(standin_gpu_tests PRIVATE HAS_TRACER)
endif()
