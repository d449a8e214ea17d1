muster_library(muster_topology
  cliques.cpp
  cuda_driver.cpp
  describe.cpp
  matrix.cpp
  nvml.cpp
  plain_lines.cpp
  probe.cpp
  saved.cpp)
target_link_libraries(muster_topology
  PUBLIC muster_core
  PRIVATE muster_reporters Boost::headers fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Planning waits for this search, which is several times slower without optimisation.
set_source_files_properties(cliques.cpp PROPERTIES COMPILE_OPTIONS -O2)
