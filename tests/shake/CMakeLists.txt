add_library(shake_driver SHARED driver.cpp)
muster_own_target(shake_driver)
target_compile_options(shake_driver PRIVATE -O0)
target_link_libraries(shake_driver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(shake_driver PRIVATE "LINKER:-Bsymbolic")
set_target_properties(shake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/driver")

# One object serves with and without muster.
add_library(lucky_object OBJECT lucky.cpp)
muster_own_target(lucky_object)
target_compile_options(lucky_object PRIVATE -O0 -g1)
target_link_libraries(lucky_object PUBLIC GTest::gtest ${CMAKE_DL_LIBS})
muster_test_program(lucky)
target_link_libraries(lucky PRIVATE lucky_object muster::main)
muster_test_program(lucky_plain)
target_link_libraries(lucky_plain PRIVATE lucky_object GTest::gtest_main)

muster_unit_test(shake_tests blocks_test.cpp company_test.cpp pytest_test.cpp replay_test.cpp
                 rerun_test.cpp room_test.cpp search_test.cpp shake_test.cpp)
target_link_libraries(shake_tests PRIVATE muster_shake muster_test_run nlohmann_json::nlohmann_json)
target_compile_definitions(shake_tests PRIVATE "DRIVER_FOLDER=\"$<TARGET_FILE_DIR:shake_driver>\""
                           "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
add_dependencies(shake_tests lucky lucky_plain shake_driver)
