# How muster's own targets are declared. Not installed.

# Gives a target muster's warnings and lets it include files by their path from the project's root.
function(muster_own_target target)
  set_target_properties(${target} PROPERTIES MUSTER_OWN ON)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall$<COMMA>-Wextra>")
  # Failures then name their files from the project's root.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC bug 105651: a false -Wrestrict on "literal" + std::string.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
    # It takes size() of a std::array that has yet to be filled for a use of its values.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-maybe-uninitialized>")
  endif()
  if(MUSTER_WERROR)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  endif()
endfunction()

# muster_library(name source...)
function(muster_library name)
  add_library(${name} STATIC ${ARGN})
  muster_own_target(${name})
endfunction()

# muster_test_program(name source...). Tests are built without optimisation, which halves the time
# that GoogleTest's macros take to compile.
function(muster_test_program name)
  add_executable(${name} ${ARGN})
  muster_own_target(${name})
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
endfunction()

# muster_unit_test(name source...): a plain GoogleTest program, run by ctest as one entry.
function(muster_unit_test name)
  muster_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
