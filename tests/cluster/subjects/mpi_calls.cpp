#include "tests/cluster/subjects/mpi_calls.hpp"

#include <mpi.h>

#include <unistd.h>
#include <vector>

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

int greatest(int value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

void barrier_of_half(bool omitted) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
  if (!omitted) MPI_Barrier(half);
  MPI_Comm_free(&half);
}

void send_to(int peer) { MPI_Send(nullptr, 0, MPI_INT, peer, 0, MPI_COMM_WORLD); }

void receive_from(int peer) {
  MPI_Recv(nullptr, 0, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void poll_for(int peer) {
  for (int found = 0; found == 0;) MPI_Iprobe(peer, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

constexpr int large = 1 << 18;

void send_buffered(int peer) {
  static std::vector<char> buffer(large + MPI_BSEND_OVERHEAD);
  MPI_Buffer_attach(buffer.data(), static_cast<int>(buffer.size()));
  MPI_Bsend(std::vector<char>(large).data(), large, MPI_CHAR, peer, 0, MPI_COMM_WORLD);
}

void receive_buffered(int peer) {
  MPI_Recv(std::vector<char>(large).data(), large, MPI_CHAR, peer, 0, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
}

void broadcast_with_own_type() {
  std::vector<int> values(2);
  MPI_Bcast(values.data(), 1 + rank() % 2, rank() % 2 == 0 ? MPI_2INT : MPI_INT, 0, MPI_COMM_WORLD);
}

}  // namespace mpi
