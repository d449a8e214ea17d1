# Finds NCCL, which ships no CMake package, as MusterNccl::nccl. NCCL_ROOT or NCCL_HOME says where.
# The name keeps clear of the FindNCCL modules that users' projects carry.

set(_muster_nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME})
# The copy that the user names comes first, whatever else CMAKE_PREFIX_PATH holds.
find_path(MusterNccl_INCLUDE_DIR nccl.h PATHS ${_muster_nccl_hints} PATH_SUFFIXES include NO_DEFAULT_PATH)
find_library(MusterNccl_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR
             PATHS ${_muster_nccl_hints} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
find_path(MusterNccl_INCLUDE_DIR nccl.h
          HINTS ${_muster_nccl_hints} ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include)
find_library(MusterNccl_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR
             HINTS ${_muster_nccl_hints} ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES lib lib64)

if(EXISTS "${MusterNccl_INCLUDE_DIR}/nccl.h")
  file(STRINGS "${MusterNccl_INCLUDE_DIR}/nccl.h" MusterNccl_VERSION
       REGEX "^#define NCCL_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" MusterNccl_VERSION "${MusterNccl_VERSION}")
  list(JOIN MusterNccl_VERSION . MusterNccl_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MusterNccl REQUIRED_VARS MusterNccl_LIBRARY MusterNccl_INCLUDE_DIR
                                  VERSION_VAR MusterNccl_VERSION)

if(MusterNccl_FOUND AND NOT TARGET MusterNccl::nccl)
  add_library(MusterNccl::nccl UNKNOWN IMPORTED)
  set_target_properties(MusterNccl::nccl PROPERTIES
    IMPORTED_LOCATION "${MusterNccl_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${MusterNccl_INCLUDE_DIR}")
endif()
