muster_library(muster_shake explanation.cpp narrowing.cpp search.cpp variations.cpp)
target_link_libraries(muster_shake PUBLIC muster_core)
