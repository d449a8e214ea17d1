if(NOT MUSTER_HAS_NCCL)
  return()
endif()

muster_library(collective_gemm
  group.cpp layers.cu mesh_gemm.cpp mlp_block.cpp pipelines.cpp shape.cpp)
target_link_libraries(collective_gemm PUBLIC blas MusterNccl::nccl)

muster_library(collective_gemm_reference reference/operations.cu reference/reference.cpp)
target_compile_options(collective_gemm_reference PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Xcompiler=-O1>")
target_link_libraries(collective_gemm_reference PUBLIC CUDA::cudart_static)
