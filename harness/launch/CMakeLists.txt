muster_library(muster_launch
  capture.cpp
  channel.cpp
  child.cpp
  elf_symbols.cpp
  environment.cpp
  event_loop.cpp
  inquiries.cpp
  keeper.cpp
  logs.cpp
  memory_file.cpp
  output_pipe.cpp
  own_libraries.cpp
  plain_listing.cpp
  preload.cpp
  printed_list.cpp
  shell_words.cpp
  sockets.cpp)
target_link_libraries(muster_launch PUBLIC muster_core
                      PRIVATE muster_supervise muster_topology Boost::headers Threads::Threads tinyxml2::tinyxml2)
file(RELATIVE_PATH library_folder
     "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/muster")
target_compile_definitions(muster_launch PRIVATE "MUSTER_LIBRARY_FOLDER=\"${library_folder}\"")
