#pragma once

#include <string>

#include <muster/cuda.hpp>

#include "kernels/collectives/peer_all_reduce.hpp"

inline constexpr auto one_shot = kernels::PeerAlgorithm::one_shot;
inline constexpr auto two_shot = kernels::PeerAlgorithm::two_shot;

/// Takes several blocks, and ends in part of a 16-byte vector.
inline constexpr std::size_t odd_count = 10'007;

inline kernels::PeerGroup whole_world() {
  return {muster::world().rank(), muster::world().size(),
          [](const std::string& bytes) { return muster::world().all_gather(bytes); }};
}

/// Joins a PeerAllReduce to muster: its handles travel over World, and its kernels stop waiting
/// when muster gives up on a peer.
class PeerTest : public muster::GpuTest {
 protected:
  /// Small, so that a test can exceed it and still be quick.
  static constexpr std::size_t staging_bytes = std::size_t{1} << 20;

  explicit PeerTest(const kernels::PeerOptions& options = {.staging_bytes = staging_bytes})
      : peers(whole_world(), options) {}

  void TearDown() override {
    muster::synchronize();
    EXPECT_NO_THROW(peers.check());
    peers.close();
  }

  kernels::PeerAllReduce peers;

 private:
  muster::AbortGuard abort_guard_ = muster::on_abort([this] { peers.abort(); });
};
