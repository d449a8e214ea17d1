// What recording adds to an MPI collective: it times the same call with and without the library.

#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

namespace {

/// Not wall time: a flood of empty calls would measure how fast the runner reads them.
double cpu_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e9 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec);
}

/// An empty broadcast waits for no peer.
double nanoseconds_of(int (*broadcast)(void*, int, MPI_Datatype, int, MPI_Comm)) {
  constexpr int calls = 200'000;
  const double began = cpu_nanoseconds();
  for (int call = 0; call < calls; ++call) broadcast(nullptr, 0, MPI_INT, 0, MPI_COMM_WORLD);
  return (cpu_nanoseconds() - began) / calls;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double bare = nanoseconds_of(PMPI_Bcast);
  double recorded = nanoseconds_of(MPI_Bcast);
  for (int round = 0; round < 8; ++round) {
    bare = std::min(bare, nanoseconds_of(PMPI_Bcast));
    recorded = std::min(recorded, nanoseconds_of(MPI_Bcast));
  }
  std::printf("bare %.0f ns, recorded %.0f ns\n", bare, recorded);
  return MPI_Finalize();
}
