// pytest with torch.distributed, on ranks that may share a GPU. It skips without torch or a GPU.

#include <algorithm>

#include "tests/pytest/pytest_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Torch : public PytestRun {
 protected:
  void SetUp() override {
    PytestRun::SetUp();
    env.erase("CUDA_VISIBLE_DEVICES");
    if (IsSkipped() || call({python, "-c", "import torch; assert torch.cuda.is_available()"}) != 0)
      GTEST_SKIP() << python << " has no torch, or there is no GPU";
  }
};

TEST_F(Torch, AScriptThatOmitsACollectiveGetsTheLinkedDiagnosis) {
  write("script.py", R"(import os, torch, torch.distributed as dist
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("nccl")
total = torch.ones(256, device="cuda")
for _ in range(1 if dist.get_rank() == 1 else 2):
    dist.all_reduce(total)
torch.cuda.synchronize()
)");
  EXPECT_EQ(
      muster("exec", {"-n4", "--share-gpus", "--needs=nccl", "-o", out, "--", python, "script.py"}),
      1);
  ASSERT_THAT(entries(), SizeIs(1));
  EXPECT_EQ(entries()[0].outcome, "diverged");
  EXPECT_THAT(entries()[0].blamed, ElementsAre(1));
  EXPECT_THAT(entries()[0].message, HasSubstr("call 2, ncclAllReduce of 256 floats; rank 1"));
}

class TorchFaults : public Torch, public WithParamInterface<std::pair<const char*, const char*>> {};
INSTANTIATE_TEST_SUITE_P(, TorchFaults,
                         Values(std::pair{"assert", "failed"}, std::pair{"crash", "crashed"},
                                std::pair{"hang", "timed_out"}, std::pair{"omit", "diverged"},
                                std::pair{"absent", "diverged"}, std::pair{"kernel", "failed"}),
                         [](const auto& test) { return test.param.first; });

TEST_P(TorchFaults, BlamesJustThatRank) {
  env["FAULT"] = GetParam().first;
  const bool with_measurements = env["FAULT"] == "assert";
  EXPECT_EQ(pytest({"on_gpu.py", "-k", with_measurements ? "test_" : "sum"},
                   {"-n4", "--share-gpus", "--grace=5", "--needs=timeout=15"}),
            1);
  const Entry found = entry("on_gpu.py::test_sum[second]");
  EXPECT_EQ(found.outcome, GetParam().second);
  EXPECT_THAT(found.blamed, ElementsAre(1));
  EXPECT_EQ(std::ranges::count(outcomes(), "passed", &Outcomes::value_type::second),
            with_measurements ? 9 : 2)
      << said;
}

}  // namespace
}  // namespace muster::testing_support
