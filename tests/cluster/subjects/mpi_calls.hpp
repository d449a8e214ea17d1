#pragma once

// The few calls of MPI that the suite makes, so that it is compiled once for both MPIs.

namespace mpi {

void init(int* argc, char*** argv);
void finalize();
int rank();
int size();
int sum(int value);
void abort_job(int code);

}  // namespace mpi
