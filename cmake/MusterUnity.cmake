# Compiles the C++ files of each of muster's own targets in batches. Most of a file's time goes to
# headers and templates that its neighbours need too, so this halves a cold build. Two files of one
# target therefore cannot use the same name in an unnamed namespace. Not installed.

function(muster_batch_sources folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(own ${target} MUSTER_OWN)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(LENGTH sources count)
    if(NOT own OR count LESS 2)
      continue()
    endif()
    # A batch stays within one folder, so that an edit recompiles little.
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
      cmake_path(GET source PARENT_PATH parent)
      cmake_path(GET parent FILENAME batch)
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP "${batch}")
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # GCC takes the files of a batch for headers.
    target_compile_options(${target} PRIVATE
                           "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
  endforeach()
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    muster_batch_sources("${child}")
  endforeach()
endfunction()
