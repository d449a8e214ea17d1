muster_library(muster_trace
  alignment.cpp
  alignment_json.cpp
  alignment_page.cpp
  charts.cpp
  iterations.cpp
  load.cpp
  marks.cpp
  perfetto_reader.cpp
  perfetto_writer.cpp
  sequence.cpp
  summary.cpp)
target_link_libraries(muster_trace PUBLIC muster_reporters
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

find_package(SQLite3 3.16 QUIET)
if(SQLite3_FOUND)
  target_sources(muster_trace PRIVATE nsys.cpp)
  target_include_directories(muster_trace SYSTEM PUBLIC ${SQLite3_INCLUDE_DIRS})
  target_link_libraries(muster_trace PUBLIC ${SQLite3_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(muster_trace INTERFACE MUSTER_HAS_SQLITE)
else()
  message(STATUS "muster: Built without SQLite. Left out: reading nsys exports.")
  target_sources(muster_trace PRIVATE no_nsys.cpp)
endif()
