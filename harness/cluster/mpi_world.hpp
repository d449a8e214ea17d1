#pragma once

#include <string>

namespace muster {

inline constexpr const char* mpi_world_subcommand = "mpi-world";

/// `muster mpi-world PROGRAM FILE` starts the MPI library that the program is linked with, and
/// writes the size of its world to the file. Under the wrong MPI's launcher it is silently 1.
/// It writes nothing for a library that it does not know. Returns the exit code.
int write_mpi_world_size(const std::string& program, const std::string& file);

}  // namespace muster
