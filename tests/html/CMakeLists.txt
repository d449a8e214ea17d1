muster_test_program(html_pages pages.cpp ../unit/reporters/samples.cpp)
target_link_libraries(html_pages PRIVATE muster_results)

add_test(NAME html_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" $<TARGET_FILE:html_pages>)
set_tests_properties(html_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
