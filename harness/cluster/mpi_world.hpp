#pragma once

#include <optional>
#include <string>

namespace muster {

inline constexpr const char* mpi_world_subcommand = "mpi-world";

/// `muster mpi-world PROGRAM FILE` starts the MPI library that the program is linked with, and
/// writes the size of its world to the file. Under another MPI's launcher that is 1, with no error.
/// It writes nothing for a library that it does not know. Returns the exit code.
int tell_mpi_world(const std::string& program, const std::string& file);

}  // namespace muster
