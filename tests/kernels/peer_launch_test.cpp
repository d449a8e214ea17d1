// The peer all-reduce over several launches, and when a peer stays away.

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/collectives/peer_all_reduce.hpp"
#include "tests/kernels/all_reduce_types.hpp"
#include "tests/kernels/closed_form.hpp"
#include "tests/kernels/graph.hpp"
#include "tests/kernels/peer_fixture.hpp"

namespace {

using namespace std::chrono_literals;
using muster::Buffer;
using muster::IsExactly;
using muster::stream;
using testing::HasSubstr;
using testing::ThrowsMessage;

class AllReducePeerLaunches : public PeerTest {};
MUSTER_NEEDS(AllReducePeerLaunches).gpu().min_ranks(2).peer_access();

TEST_F(AllReducePeerLaunches, MayFollowEachOtherWithNoWaitBetween) {
  // Each has other data and another grid, so that a slot or a count left over would show.
  std::vector<muster::RandomDraw<std::int64_t>> terms;
  std::vector<Buffer<std::int64_t>> sums;
  for (const std::size_t size : {9000, 3, 5000, 9000, 1100, 7000, 9000, 9000}) {
    terms.push_back(random_terms<std::int64_t>(size));
    sums.push_back(terms.back().on_device(muster::world().rank()));
  }

  for (std::size_t i = 0; i < sums.size(); ++i) {
    peers.sum(i % 3 == 2 ? two_shot : one_shot, sums[i].data(), sums[i].data(), sums[i].size(),
              stream());
  }

  for (std::size_t i = 0; i < sums.size(); ++i) {
    EXPECT_THAT(sums[i], IsExactly(reference_sum(terms[i]))) << "launch " << i;
  }
}

TEST_F(AllReducePeerLaunches, ReplayFromAGraph) {
  Buffer<std::int64_t> input(odd_count);
  Buffer<std::int64_t> by_one_shot(odd_count);
  Buffer<std::int64_t> by_two_shot(odd_count);
  const Graph graph = capture([&] {
    peers.sum(one_shot, input.data(), by_one_shot.data(), odd_count, stream());
    peers.sum(two_shot, input.data(), by_two_shot.data(), odd_count, stream());
  });

  for (int replay = 0; replay < 3; ++replay) {
    const auto terms = random_terms<std::int64_t>(odd_count);
    input.copy_from(terms.on_host(muster::world().rank()));

    MUSTER_CUDA_CHECK(cudaGraphLaunch(graph.get(), stream()));

    const auto is_the_sum = IsExactly(reference_sum(terms));
    EXPECT_THAT(by_one_shot, is_the_sum) << "replay " << replay;
    EXPECT_THAT(by_two_shot, is_the_sum) << "replay " << replay;
  }
}

// In these, rank 1 never launches.
class AllReducePeerAbsent : public muster::GpuTest {};
MUSTER_NEEDS(AllReducePeerAbsent).gpu().ranks(2).peer_access();

TEST_F(AllReducePeerAbsent, TheWaitTimesOutAndSpoilsTheOutput) {
  kernels::PeerAllReduce peers(whole_world(), {.timeout = 100ms});
  if (muster::world().rank() == 0) {
    Buffer values(closed_form::input<float>(odd_count));

    peers.sum(one_shot, values.data(), values.data(), odd_count, stream());

    EXPECT_THAT(values.to_host(), testing::Each(testing::IsNan()));
    EXPECT_THAT(
        [&] { peers.check(); },
        ThrowsMessage<std::runtime_error>(HasSubstr("timed out after 100 ms, waiting for rank 1")));
    EXPECT_THROW(peers.sum(one_shot, values.data(), values.data(), odd_count, stream()),
                 std::runtime_error);
  }
  peers.close();
}

TEST_F(AllReducePeerAbsent, AbortEndsTheWaitAndTheLaunchesBehindIt) {
  kernels::PeerAllReduce peers(whole_world(), {.timeout = 10s});
  if (muster::world().rank() == 0) {
    Buffer values(closed_form::input<float>(odd_count));
    for (const auto algorithm : {two_shot, one_shot}) {
      peers.sum(algorithm, values.data(), values.data(), odd_count, stream());
    }
    EXPECT_EQ(cudaStreamQuery(stream()), cudaErrorNotReady);

    peers.abort();

    EXPECT_THAT(values.to_host(), testing::Each(testing::IsNan()));
    EXPECT_THAT([&] { peers.check(); },
                ThrowsMessage<std::runtime_error>(HasSubstr("was aborted, waiting for rank 1")));
  }
  peers.close();
}

TEST_F(AllReducePeerAbsent, ClosingEndsTheWaitAndDoesNotHideIt) {
  kernels::PeerAllReduce peers(whole_world(), {.timeout = 10s});
  Buffer values(closed_form::input<float>(odd_count));
  const bool launches = muster::world().rank() == 0;
  if (launches) peers.sum(one_shot, values.data(), values.data(), odd_count, stream());

  peers.close();

  if (!launches) return peers.check();
  EXPECT_THAT(values.to_host(), testing::Each(testing::IsNan()));
  EXPECT_THAT([&] { peers.check(); },
              ThrowsMessage<std::runtime_error>(HasSubstr("was aborted, waiting for rank 1")));
}

TEST(AllReducePeerOptions, BadOnesAreRefusedBeforeTheGpuIsTouched) {
  using kernels::PeerAllReduce;
  EXPECT_THROW(PeerAllReduce(whole_world(), {.staging_bytes = 1000}), std::invalid_argument);
  EXPECT_THROW(PeerAllReduce(whole_world(), {.timeout = 0s}), std::invalid_argument);
  EXPECT_THROW(PeerAllReduce({0, 65, whole_world().all_gather}), std::invalid_argument);
  EXPECT_THROW(PeerAllReduce({2, 2, whole_world().all_gather}), std::invalid_argument);
}

}  // namespace
