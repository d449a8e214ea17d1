# The stand-ins have a folder of their own, so that only LD_LIBRARY_PATH leads to them.
muster_library(standin_machine standin.cpp)
target_link_libraries(standin_machine PUBLIC muster_core)

function(standin_library target source name)
  add_library(${target} MODULE ${source})
  muster_own_target(${target})
  target_link_libraries(${target} PRIVATE standin_machine)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/standins")
endfunction()
standin_library(standin_cuda standin_cuda.cpp cuda)
standin_library(standin_nvml standin_nvml.cpp nvidia-ml)
standin_library(standin_old_nvml standin_nvml.cpp old-nvidia-ml)
target_compile_definitions(standin_old_nvml PRIVATE BEFORE_DRIVER_550)
standin_library(standin_nccl standin_nccl.cpp nccl)
target_link_libraries(standin_nccl PRIVATE ${CMAKE_DL_LIBS})

muster_test_program(print_probe print_probe.cpp)
target_link_libraries(print_probe PRIVATE muster_topology)

muster_unit_test(topology_tests cliques_test.cpp describe_test.cpp probe_test.cpp saved_test.cpp)
target_link_libraries(topology_tests PRIVATE muster_topology ${CMAKE_DL_LIBS})
set_source_files_properties(probe_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "PRINT_PROBE=\"$<TARGET_FILE:print_probe>\";STANDIN_FOLDER=\"$<TARGET_FILE_DIR:standin_cuda>\"")
add_dependencies(topology_tests print_probe standin_cuda standin_nvml standin_old_nvml)

# The test NAME_declarations compiles NAME_declarations.cpp against NVIDIA's NAME.h. The object
# library is not built; it gives editors and clang-tidy the file's flags.
function(check_declarations name folder remedy)
  set(test ${name}_declarations)
  if(NOT folder)
    add_test(NAME ${test} COMMAND sh -c "echo '${name}.h was not found: ${remedy}' && exit 77")
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77)
    return()
  endif()
  add_library(${test} OBJECT EXCLUDE_FROM_ALL ${test}.cpp)
  muster_own_target(${test})
  target_include_directories(${test} SYSTEM PRIVATE ${folder})
  list(TRANSFORM folder PREPEND -I)
  add_test(NAME ${test} COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only ${folder}
           "-I${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${test}.cpp")
endfunction()
find_path(MUSTER_NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
          DOC "The folder of nvml.h, against which the probe's declarations are tested")
check_declarations(nvml "${MUSTER_NVML_INCLUDE_DIR}" "set MUSTER_NVML_INCLUDE_DIR")
check_declarations(cuda "${CUDAToolkit_INCLUDE_DIRS}" "this build has no CUDA toolkit")
if(MUSTER_HAS_NCCL)
  check_declarations(nccl "${MusterNccl_INCLUDE_DIR};${CUDAToolkit_INCLUDE_DIRS}" "")
endif()

add_executable(clique_benchmark EXCLUDE_FROM_ALL clique_benchmark.cpp)
muster_own_target(clique_benchmark)
target_link_libraries(clique_benchmark PRIVATE muster_topology)
