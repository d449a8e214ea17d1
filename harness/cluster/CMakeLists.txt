muster_library(muster_cluster
  agent.cpp
  agent_start.cpp
  cluster.cpp
  errands.cpp
  exchange.cpp
  first_cause.cpp
  launched_crew.cpp
  launcher.cpp
  launcher_commands.cpp
  mpi_world.cpp
  network.cpp
  pmi_tap.cpp
  relay.cpp
  returned_files.cpp
  roll_call.cpp)
target_link_libraries(muster_cluster PUBLIC muster_run PRIVATE muster_topology ${CMAKE_DL_LIBS})
