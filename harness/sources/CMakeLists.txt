muster_library(muster_sources
  command_source.cpp
  googletest_stream.cpp
  kinds.cpp
  linked_source.cpp
  plain_source.cpp
  preloaded_source.cpp
  pytest_source.cpp
  rank_listener.cpp
  unpaced_source.cpp)
target_link_libraries(muster_sources PUBLIC muster_launch muster_supervise)
