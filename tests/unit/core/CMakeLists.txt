muster_unit_test(core_tests axes_test.cpp checklist_test.cpp device_limits_test.cpp needs_test.cpp
                 stats_test.cpp wire_test.cpp)
target_link_libraries(core_tests PRIVATE muster_core)
