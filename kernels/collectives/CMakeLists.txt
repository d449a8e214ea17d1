muster_library(collectives shard_layout.cpp)
if(MUSTER_HAS_NCCL)
  target_sources(collectives PRIVATE
    nccl_all_reduce.cpp peer_all_reduce.cpp peer_kernels.cu peer_memory.cpp peer_watch.cpp)
  target_link_libraries(collectives PUBLIC MusterNccl::nccl CUDA::cudart_static)
endif()
