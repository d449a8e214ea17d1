# What `cpack` makes: a tarball, and a .deb where Debian's tools are found. Not installed.

set(CPACK_GENERATOR TGZ)
find_program(MUSTER_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(MUSTER_DPKG_SHLIBDEPS)
if(MUSTER_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
# CPack's source package would hold the build folders too. `git archive` makes a clean one.
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_PACKAGE_VENDOR muster)
set(CPACK_PACKAGE_CONTACT muster)
set(CPACK_PACKAGE_DESCRIPTION
    "The runner, the libraries and headers that tests are linked with, a CMake\npackage and the manual.")
set(CPACK_PACKAGE_FILE_NAME "muster-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/MusterPackageModes.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Beside the runner's libraries, what linking a test needs. CUDA and NCCL are often installed
# without dpkg's knowledge, and so is CMake.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:11), libgmock-dev (>= 1.11), libgtest-dev (>= 1.11)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.22), make | ninja-build")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gdb)

include(CPack)
