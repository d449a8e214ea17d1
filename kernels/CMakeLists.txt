# muster_hopper_sources(target source...) adds sources that use wgmma or setmaxnreg. They are built
# for compute capability 9.0 alone, whatever the project's architectures, so the caller must check
# the device before it launches them.
function(muster_hopper_sources target)
  add_library(${target}_hopper OBJECT ${ARGN})
  muster_own_target(${target}_hopper)
  set_target_properties(${target}_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
  target_link_libraries(${target} PRIVATE hopper)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_hopper>)
endfunction()

add_subdirectory(collectives)
add_subdirectory(hopper)
add_subdirectory(blas)
add_subdirectory(collective_gemm)
add_subdirectory(moe)
add_subdirectory(attention)
add_subdirectory(ternary)
