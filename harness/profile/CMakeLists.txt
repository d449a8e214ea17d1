muster_library(muster_profile installed.cpp ncu_metrics.cpp presets.cpp rank_wrapper.cpp summaries.cpp)
target_link_libraries(muster_profile PUBLIC muster_trace muster_launch
                      PRIVATE Boost::headers ${CMAKE_DL_LIBS})
