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
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
