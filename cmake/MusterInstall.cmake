# What `cmake --install` lays down, and the package that find_package(muster) reads.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/muster")
set(source_folder "${CMAKE_INSTALL_DATADIR}/muster/gtest")

foreach(name IN ITEMS runner core rank)
  set_target_properties(muster_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS muster_${name} EXPORT muster-host)
endforeach()
install(EXPORT muster-host NAMESPACE muster:: DESTINATION "${package_folder}")

install(DIRECTORY fixtures/include/muster TYPE INCLUDE)
install(DIRECTORY fixtures/gtest/ DESTINATION "${source_folder}")

configure_package_config_file(cmake/muster-config.cmake.in muster-config.cmake
                              INSTALL_DESTINATION "${package_folder}" PATH_VARS source_folder)
write_basic_package_version_file(muster-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/muster-config.cmake"
  "${PROJECT_BINARY_DIR}/muster-config-version.cmake"
  cmake/FindMusterNccl.cmake
  cmake/MusterDiscoverTests.cmake
  cmake/MusterEntries.cmake.in
  cmake/MusterGoogleTest.cmake
  cmake/MusterGpu.cmake
  DESTINATION "${package_folder}")

install(FILES cmake/completion.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
        RENAME muster)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN "build*" EXCLUDE PATTERN muster-results EXCLUDE)
install(DIRECTORY ci/gates DESTINATION "${CMAKE_INSTALL_DOCDIR}/ci")
install(FILES ci/slurm-job.sh DESTINATION "${CMAKE_INSTALL_DOCDIR}/ci")

# All that `cmake --install` needs, without the tests.
add_custom_target(muster_product)
add_dependencies(muster_product muster_runner muster_rank)
