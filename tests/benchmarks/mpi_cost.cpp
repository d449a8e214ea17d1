// What recording adds to an MPI collective: it times the same call with and without the library.

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

/// An empty broadcast waits for no peer.
double nanoseconds_of(int (*broadcast)(void*, int, MPI_Datatype, int, MPI_Comm)) {
  constexpr int calls = 200'000;
  const auto began = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) broadcast(nullptr, 0, MPI_INT, 0, MPI_COMM_WORLD);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - began)
             .count() /
         calls;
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
