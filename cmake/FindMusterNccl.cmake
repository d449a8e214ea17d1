# Finds NCCL, which ships no CMake package, as MusterNccl::nccl. NCCL_ROOT or NCCL_HOME says where.
# The name keeps clear of the FindNCCL modules that users' projects carry.

set(_muster_nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME})
find_path(MusterNccl_INCLUDE_DIR nccl.h
          HINTS ${_muster_nccl_hints} ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include)
find_library(MusterNccl_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR
             HINTS ${_muster_nccl_hints} ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES lib lib64)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MusterNccl REQUIRED_VARS MusterNccl_LIBRARY MusterNccl_INCLUDE_DIR)

if(MusterNccl_FOUND AND NOT TARGET MusterNccl::nccl)
  add_library(MusterNccl::nccl UNKNOWN IMPORTED)
  set_target_properties(MusterNccl::nccl PROPERTIES
    IMPORTED_LOCATION "${MusterNccl_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${MusterNccl_INCLUDE_DIR}")
endif()
