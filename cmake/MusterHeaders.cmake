# Compiles common headers once for the runner's libraries, and for the kernel suites. Not installed.

# Clang refuses headers that were compiled with other flags. GCC drops their pragmas (its bug 64117),
# with which libstdc++ 12 silences three false warnings. So a strict build does without, and keeps
# those warnings for muster's own code.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR MUSTER_WERROR)
  return()
endif()

# muster_share_headers(folder...): for the static libraries in and under these folders.
function(muster_share_headers)
  foreach(folder IN LISTS ARGN)
    get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(NOT type STREQUAL STATIC_LIBRARY)
        continue()
      elseif(NOT target STREQUAL muster_core)
        target_precompile_headers(${target} REUSE_FROM muster_core)
      endif()
      target_compile_options(${target} PRIVATE
                             -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
      # Where a flag rules them out, as -pthread does, GCC reads the headers as usual.
      set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
    endforeach()
    get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    muster_share_headers(${children})
  endforeach()
endfunction()

target_precompile_headers(muster_core PRIVATE
  <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <map> <memory>
  <optional> <set> <string> <unordered_map> <variant> <vector>)
muster_share_headers(core reporters harness fixtures/rank)
if(TARGET kernel_tests)
  target_precompile_headers(kernel_tests PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:<gmock/gmock.h$<ANGLE-R>>"
    "$<$<COMPILE_LANGUAGE:CXX>:<muster/muster.hpp$<ANGLE-R>>")
endif()
