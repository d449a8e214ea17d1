#include "harness/cluster/mpi_world.hpp"

#include <dlfcn.h>

#include <fstream>

#include "core/text/phrases.hpp"
#include "harness/launch/capture.hpp"
#include "harness/launch/elf_symbols.hpp"

namespace muster {
namespace {

/// Opens the MPI library that the dynamic loader would give this program.
void* load_mpi_library(const std::string& program) {
  const Captured loaded =
      capture({"sh", "-c", "LD_TRACE_LOADED_OBJECTS=1 exec \"$0\" >&3", program},
              inherited_environment(), Seconds(30));
  for (const std::string& line : split(loaded.channel, '\n')) {
    const std::size_t arrow = line.find(" => ");
    if (arrow == std::string::npos || !is_mpi_library(std::string(trim(line)))) continue;
    const std::string path = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
    void* library = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
    if (library != nullptr && ::dlsym(library, "MPI_Init") != nullptr) return library;
  }
  return nullptr;
}

template <class... Arguments>
int call(void* library, const char* name, Arguments... arguments) {
  void* function = ::dlsym(library, name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

int write_mpi_world_size(const std::string& program, const std::string& file) {
  constexpr int mpich_world = 0x44000000;
  void* library = load_mpi_library(program);
  if (library == nullptr) return 1;
  void* open_mpi_world = ::dlsym(library, "ompi_mpi_comm_world");
  if (open_mpi_world == nullptr && ::dlsym(library, "MPIR_Dup_fn") == nullptr) return 1;
  if (call<int*, char***>(library, "MPI_Init", nullptr, nullptr) != 0) return 1;
  int size = 0;
  const int failure = open_mpi_world != nullptr
                          ? call(library, "MPI_Comm_size", open_mpi_world, &size)
                          : call(library, "MPI_Comm_size", mpich_world, &size);
  if (failure == 0) std::ofstream(file) << size;
  return call(library, "MPI_Finalize");
}

}  // namespace muster
