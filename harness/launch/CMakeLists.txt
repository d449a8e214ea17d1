muster_library(muster_launch
  capture.cpp
  child.cpp
  environment.cpp
  inquiries.cpp
  keeper.cpp
  logs.cpp
  spawn.cpp)
target_link_libraries(muster_launch PUBLIC muster_core
                      PRIVATE muster_topology Boost::filesystem Threads::Threads)
if(TARGET Boost::process)
  target_link_libraries(muster_launch PRIVATE Boost::process)
endif()
