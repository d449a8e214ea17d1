#include <muster/muster.hpp>

#include "tests/cluster/subjects/mpi_calls.hpp"

int main(int argc, char** argv) {
  muster::init(&argc, argv);
  if (muster::listing()) return muster::run_all_tests();
  mpi::init(&argc, &argv);
  const int status = muster::run_all_tests();
  mpi::finalize();
  return status;
}
