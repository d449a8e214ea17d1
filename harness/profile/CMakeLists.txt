muster_library(muster_profile installed.cpp ncu_metrics.cpp presets.cpp rank_wrapper.cpp summaries.cpp)
target_link_libraries(muster_profile PUBLIC muster_trace muster_launch
                      PRIVATE Boost::headers ${CMAKE_DL_LIBS})
file(RELATIVE_PATH tracer_folder
     "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/muster")
set_property(SOURCE installed.cpp PROPERTY COMPILE_DEFINITIONS
             "MUSTER_TRACER_FOLDER=\"${tracer_folder}\"")
