if(MUSTER_HAS_CUDA)
  muster_library(attention
    attention.cpp f32_kernel.cu portable_kernel.cu reference.cpp reference_kernel.cu)
  muster_hopper_sources(attention hopper_kernel.cu)
  target_link_libraries(attention PUBLIC CUDA::cudart_static)
endif()
