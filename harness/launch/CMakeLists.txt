muster_library(muster_launch
  capture.cpp
  channel.cpp
  child.cpp
  elf_symbols.cpp
  environment.cpp
  event_loop.cpp
  inquiries.cpp
  keeper.cpp
  lent_file.cpp
  limits.cpp
  logs.cpp
  output_pipe.cpp
  plain_listing.cpp
  shell_words.cpp
  spawn.cpp)
target_link_libraries(muster_launch PUBLIC muster_core
                      PRIVATE muster_supervise muster_topology Boost::filesystem Threads::Threads tinyxml2::tinyxml2)
if(TARGET Boost::process)
  target_link_libraries(muster_launch PRIVATE Boost::process)
endif()
