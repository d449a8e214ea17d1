#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace muster {

/// How a program uses MPI, by its ELF tables. All are false unless it is a 64-bit ELF file.
struct MpiUse {
  bool initialises = false;  ///< it calls MPI_Init or the like
  bool linked = false;       ///< it needs MPI's shared library
  bool open_mpi = false;     ///< that is Open MPI's, of version 3 or later
};

MpiUse mpi_use_of(const std::string& program);

/// As libmpi.so.40 or libmpich.so.12.
bool is_mpi_library(const std::string& file_name);

/// Of its code and data, which stripping it or changing its RPATH leaves as they are.
std::vector<std::size_t> hashes_of_code(const std::string& library);

}  // namespace muster
