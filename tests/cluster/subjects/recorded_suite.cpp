// What the MPI recorder must notice, and what it must let pass. Rank 1 is at fault.

#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/cluster/subjects/mpi_calls.hpp"

namespace {

[[gnu::noinline]] void wait_for_ever() {
  for (;;) pause();
}

TEST(Lawful, SplitsAndDerivedTypes) {
  for (int round = 0; round < 3; ++round) mpi::barrier_of_half(false);
  mpi::broadcast_with_own_type();
}
TEST(Lawful, ABufferedSendOutlivesItsTest) {
  if (mpi::rank() == 0) mpi::send_buffered(3);
  if (mpi::rank() == 3) mpi::receive_buffered(0);
}
TEST(Lawful, AMessageIsSent) {
  if (mpi::rank() == 0) mpi::send_to(1);
}
TEST(Lawful, AndReceivedATestLater) {
  if (mpi::rank() == 1) mpi::receive_from(0);
}

TEST(Recorded, Omits) {
  if (mpi::rank() != 1) mpi::sum(1);
}
TEST(Recorded, Differs) { mpi::rank() == 1 ? mpi::greatest(1) : mpi::sum(1); }
TEST(Recorded, OmitsInASplit) { mpi::barrier_of_half(mpi::rank() == 1); }

TEST(Waits, ForAHang) {
  if (mpi::rank() == 0) mpi::receive_from(1);
  if (mpi::rank() == 1) wait_for_ever();
  if (mpi::rank() == 2) mpi::poll_for(1);
  if (mpi::rank() == 3) mpi::sum(1);
}
TEST(Waits, ForASend) {
  if (mpi::rank() == 0) mpi::receive_from(1);
}

}  // namespace
