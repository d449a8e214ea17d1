if(MUSTER_HAS_CUDA)
  muster_library(hopper host.cpp)
  target_link_libraries(hopper PUBLIC CUDA::cudart_static)
endif()
