muster_library(muster_plan across_nodes.cpp describe.cpp placement.cpp plan.cpp select.cpp shards.cpp spread.cpp)
target_link_libraries(muster_plan PUBLIC muster_core
  PRIVATE muster_reporters muster_topology fmt::fmt nlohmann_json::nlohmann_json)
