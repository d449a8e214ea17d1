// The all-reduce experiment: each form at each size, in place and out of place. summary.md gets a
// table of them by size.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <muster/nccl.hpp>

#include "kernels/collectives/nccl_all_reduce.hpp"
#include "kernels/collectives/shard_layout.hpp"
#include "tests/kernels/peer_fixture.hpp"

namespace {

using kernels::PeerAlgorithm;

/// The form, whether it works in place, and the size in KiB.
using Setting = std::tuple<std::string, bool, int>;

class AllReduceSpeed : public muster::NcclTest, public testing::WithParamInterface<Setting> {
 protected:
  /// NCCL makes its connections in the first call. Their memory is no single test's.
  static void SetUpTestSuite() {
    muster::Buffer<float> values(muster::world().size() << 20);
    kernels::nccl_all_reduce(values.data(), values.data(), values.size(), muster::comm(),
                             muster::stream());
  }

  AllReduceSpeed() {
    if (form.ends_with("shot")) peers_.emplace(whole_world());
  }

  void TearDown() override {
    muster::synchronize();
    if (!peers_) return;
    EXPECT_NO_THROW(peers_->check());
    peers_->close();
  }

  void sum(const float* input, float* output, std::size_t count, cudaStream_t stream) {
    if (peers_) {
      peers_->sum(form == "one_shot" ? PeerAlgorithm::one_shot : PeerAlgorithm::two_shot, input,
                  output, count, stream);
    } else if (form == "direct") {
      kernels::nccl_all_reduce(input, output, count, muster::comm(), stream);
    } else {
      kernels::nccl_scatter_gather(input, output, count, muster::comm(), stream);
    }
  }

  const std::string form = std::get<0>(GetParam());

 private:
  std::optional<kernels::PeerAllReduce> peers_;
  muster::AbortGuard abort_guard_ = muster::on_abort([this] {
    if (peers_) peers_->abort();
  });
};
MUSTER_NEEDS(AllReduceSpeed).gpu().label("speed");
MUSTER_NEEDS_MATCHING("AllReduceSpeed.*_shot_*").peer_access();

std::vector<double> sum_over_ranks(const std::vector<float>& own) {
  std::vector<double> total(own.size());
  for (const std::vector<float>& terms : muster::world().all_gather(own)) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += terms[i];
  }
  return total;
}

TEST_P(AllReduceSpeed, Sum) {
  const bool in_place = std::get<1>(GetParam());
  // Every form gets the count that the sharded one needs.
  const std::size_t count =
      kernels::padded_count(std::get<2>(GetParam()) * std::size_t{256}, muster::world().size());
  auto input = muster::random_buffer<float>(count);
  auto separate = in_place ? muster::Buffer<float>() : muster::Buffer<float>(count);
  muster::Buffer<float>& output = in_place ? input : separate;

  // A form that is wrong has no speed. The other suites check more than this last part.
  const auto expected = sum_over_ranks(input.slice(count - 256, 256).to_host());
  const auto is_the_sum = [&] {
    EXPECT_THAT(output.slice(count - 256, 256), muster::IsClose(expected));
  };
  // In place, the output is also the input, so it gets its terms back.
  const std::vector<float> terms = in_place ? input.to_host() : std::vector<float>();
  const auto reset = [&] { in_place ? input.copy_from(terms) : output.poison(); };

  muster::measure(form + (in_place ? ", in place" : ", out of place"),
                  [&](cudaStream_t stream) { sum(input.data(), output.data(), count, stream); },
                  {.bytes = static_cast<double>(count * sizeof(float)),
                   .collective = muster::Collective::all_reduce,
                   .max_time = std::chrono::milliseconds(200),
                   .check = {is_the_sum, reset}});
}

std::string name_of(const testing::TestParamInfo<Setting>& info) {
  const auto& [form, in_place, kib] = info.param;
  return form + (in_place ? "_in_place_" : "_out_of_place_") +
         (kib < 1024 ? std::to_string(kib) + "KiB" : std::to_string(kib / 1024) + "MiB");
}

INSTANTIATE_TEST_SUITE_P(, AllReduceSpeed,
                         testing::Combine(testing::Values("direct", "scatter_gather", "one_shot",
                                                          "two_shot"),
                                          testing::Bool(),
                                          testing::Values(1, 4, 16, 64, 256, 1 << 10, 4 << 10,
                                                          16 << 10, 64 << 10, 256 << 10)),
                         name_of);

}  // namespace
