#pragma once

// The few calls of MPI that the suite makes, so that it is compiled once for both MPIs.

namespace mpi {

void init(int* argc, char*** argv);
void finalize();
int rank();
int size();
int sum(int value);
int greatest(int value);
/// Among the ranks of this one's parity.
void barrier_of_half(bool omitted);
void send_to(int peer);
void receive_from(int peer);
void poll_for(int peer);
/// Returns once the message is in MPI's buffer, from where only later calls of MPI move it on.
void send_buffered(int peer);
void receive_buffered(int peer);
/// Each rank has its own way to describe the same bytes.
void broadcast_with_own_type();
void abort_job(int code);

}  // namespace mpi
