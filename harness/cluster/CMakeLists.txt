muster_library(muster_cluster
  agent.cpp
  agent_connections.cpp
  agent_start.cpp
  cluster.cpp
  launched_ranks.cpp
  launcher.cpp
  launcher_commands.cpp
  launcher_session.cpp
  mpi_world.cpp
  pmi_proxy.cpp
  relay.cpp
  remote_commands.cpp
  returned_files.cpp
  slurm_job.cpp)
target_link_libraries(muster_cluster PUBLIC muster_run PRIVATE muster_topology ${CMAKE_DL_LIBS})
