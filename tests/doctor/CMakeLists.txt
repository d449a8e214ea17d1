muster_unit_test(doctor_tests diagnosis_test.cpp doctor_test.cpp)
target_link_libraries(doctor_tests PRIVATE muster_doctor muster_test_run)
target_compile_definitions(doctor_tests PRIVATE "STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\""
                           "STANDIN_NCCL=\"$<TARGET_FILE:standin_nccl>\"")
add_dependencies(doctor_tests standin_cuda standin_nccl standin_nvml)
