if(MUSTER_HAS_NCCL)
  muster_library(blas blas.cpp shape.cpp)
  target_link_libraries(blas PUBLIC CUDA::cublasLt CUDA::cudart_static)
endif()
