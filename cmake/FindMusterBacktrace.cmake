# Finds the static libbacktrace. Debian's GCC ships it in a folder of its own, where other compilers
# do not look, so a GCC is asked for that folder. Not installed.

find_program(MusterBacktrace_GCC NAMES gcc g++)
set(_muster_gcc_folders "")
foreach(_muster_compiler IN ITEMS "${CMAKE_CXX_COMPILER}" "${MusterBacktrace_GCC}" /usr/bin/gcc)
  execute_process(COMMAND "${_muster_compiler}" -print-file-name=libbacktrace.a
                  OUTPUT_VARIABLE _muster_path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(IS_ABSOLUTE "${_muster_path}")
    get_filename_component(_muster_path "${_muster_path}" DIRECTORY)
    list(APPEND _muster_gcc_folders "${_muster_path}")
  endif()
endforeach()
find_library(MusterBacktrace_LIBRARY libbacktrace.a HINTS ${_muster_gcc_folders})
find_file(MusterBacktrace_HEADER backtrace.h HINTS ${_muster_gcc_folders} PATH_SUFFIXES include)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MusterBacktrace
  REQUIRED_VARS MusterBacktrace_LIBRARY MusterBacktrace_HEADER)
