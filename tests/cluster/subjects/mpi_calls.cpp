#include "tests/cluster/subjects/mpi_calls.hpp"

#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>

#ifdef OPEN_MPI
// Open MPI leaks from plug-ins that it has unloaded by then, so no suppression can name them.
extern "C" int __lsan_is_turned_off() { return 1; }
#endif

namespace mpi {

void init(int* argc, char*** argv) { MPI_Init(argc, argv); }

void finalize() {
#ifdef MPICH
  // MPICH 4.0 over UCX can hang if one rank starts MPI_Finalize while a peer is still in an earlier
  // call. The launcher's barrier gets them all out of MPI first.
  if (const char* variable = std::getenv("PMI_FD")) {
    const int launcher = std::stoi(variable);
    constexpr std::string_view request = "cmd=barrier_in\n";
    if (::write(launcher, request.data(), request.size()) < 0) std::abort();
    for (char answer = 0; answer != '\n';) {
      if (::read(launcher, &answer, 1) != 1) std::abort();
    }
  }
#endif
  MPI_Finalize();
}

int rank() {
  int own = -1;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  return own;
}

int size() {
  int all = -1;
  MPI_Comm_size(MPI_COMM_WORLD, &all);
  return all;
}

int sum(int value) {
  int total = 0;
  MPI_Allreduce(&value, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

void abort_job(int code) { MPI_Abort(MPI_COMM_WORLD, code); }

}  // namespace mpi
