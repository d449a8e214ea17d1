# Defines muster::muster and muster::main. They are built where they are used, from source, so that
# they match the GoogleTest of that build.
function(_muster_add_googletest_targets sources)
  add_library(muster_gtest STATIC EXCLUDE_FROM_ALL "${sources}/listeners.cpp")
  target_link_libraries(muster_gtest PUBLIC muster::rank GTest::gmock GTest::gtest)
  target_compile_definitions(muster_gtest PRIVATE
                             "MUSTER_BUILT_IN_RUNNER=\"$<TARGET_FILE:muster::runner>\"")
  # It walks all tests in every process, so it is optimised in any build.
  target_compile_options(muster_gtest PRIVATE -O1)
  set_target_properties(muster_gtest PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_library(muster::muster ALIAS muster_gtest)

  add_library(muster_main STATIC EXCLUDE_FROM_ALL "${sources}/main.cpp")
  target_link_libraries(muster_main PUBLIC muster_gtest)
  add_library(muster::main ALIAS muster_main)
endfunction()
