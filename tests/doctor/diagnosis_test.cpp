#include "harness/doctor/diagnosis.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace muster::doctor {
namespace {

using testing::HasSubstr;

Machine machine_of(int count) {
  Machine machine{.driver_version = "580.1"};
  for (int a = 0; a < count; ++a) {
    machine.gpus.push_back({a, "GPU-" + std::to_string(a), "H100", {{9, 0}}, 80ULL << 30});
    machine.links.emplace_back(count, Link{true, true})[a] = {};
  }
  return machine;
}

class Diagnosis : public testing::Test {
 protected:
  void link(int a, int b, Link how) { machine.links[a][b] = machine.links[b][a] = how; }

  /// All but one finding must be good. Returns that one's text.
  std::string only(Level level, const std::string& subject) const {
    std::vector<Finding> found = diagnose(facts);
    EXPECT_EQ(is_fit(found), level != Level::problem);
    std::erase_if(found, [](const Finding& one) { return one.level == Level::ok; });
    EXPECT_EQ(found.size(), 1U) << findings_text(found);
    const Finding& one = found.at(0);
    EXPECT_EQ(one.level, level);
    EXPECT_EQ(one.subject, subject);
    EXPECT_EQ(one.remedy.empty(), level == Level::absent);
    return one.text + "\n" + one.remedy;
  }

  Facts facts{.machine = machine_of(4),
              .libraries = {13000, 22803, "/lib/libnccl.so.2"},
              .trial = Trial{.ranks = 4, .outcome = Outcome::passed},
              .free_shared_memory = 1ULL << 30,
              .limits = {.open_files = 4096, .locked_bytes = 65536},
              .launchers = {{"mpirun", true, "/bin/mpirun"}},
              .profilers = {{"ncu", true, "/bin/ncu"}}};
  Machine& machine = *facts.machine;
};

TEST_F(Diagnosis, OfASoundMachine) {
  EXPECT_EQ(findings_text(diagnose(facts)),
            "ok       driver        580.1, for CUDA up to 13.0\n"
            "ok       GPUs          4 × H100 (80 GiB, compute 9.0)\n"
            "ok       links         of 6 pairs, 6 with NVLink and 6 with peer access\n"
            "ok       compute mode  no GPU is limited to one process\n"
            "ok       NCCL          2.28.3, /lib/libnccl.so.2\n"
            "ok       all-reduce    right sums on 4 ranks\n"
            "ok       /dev/shm      1024 MiB free\n"
            "ok       limits        open files 4096, processes unlimited, locked memory 64 KiB\n"
            "ok       mpirun        /bin/mpirun\n"
            "ok       ncu           /bin/ncu\n"
            "\nThis machine is fit.\n");
}

TEST_F(Diagnosis, OfTheDriver) {
  facts.libraries.cuda = 11080;
  EXPECT_THAT(only(Level::warning, "driver"), HasSubstr("CUDA up to 11.8"));
  facts.machine.reset();
  facts.probe_error = "cuInit failed";
  EXPECT_THAT(only(Level::problem, "driver"), HasSubstr("cuInit failed"));
}

TEST_F(Diagnosis, OfTooFewGpus) {
  facts.required_gpus = 5;
  EXPECT_THAT(only(Level::problem, "GPUs"), HasSubstr("5 required"));
  machine = {};
  facts.required_gpus = 1;
  facts.visible_devices = "";
  EXPECT_THAT(only(Level::problem, "GPUs"), HasSubstr("Unset or correct CUDA_VISIBLE_DEVICES"));
  facts.required_gpus = 0;
  only(Level::absent, "GPUs");
}

TEST_F(Diagnosis, OfLinks) {
  link(1, 3, {.nvlink = true});
  EXPECT_THAT(only(Level::problem, "links"), HasSubstr("without peer access: 1-3"));
  link(1, 3, {.peer_access = true});
  EXPECT_THAT(only(Level::warning, "links"), HasSubstr("GPU 1 has 2 NVLink peers"));
  link(0, 2, {.peer_access = true});  // a ring, as some machines are built
  EXPECT_EQ(diagnose(facts).at(2).level, Level::ok);
  machine.links.assign(4, std::vector<Link>(4));
  EXPECT_THAT(only(Level::warning, "links"), HasSubstr("--share-gpus"));
}

TEST_F(Diagnosis, OfTheComputeMode) {
  machine.gpus[2].exclusive_process = true;
  EXPECT_THAT(only(Level::warning, "compute mode"), HasSubstr("GPU 2"));
}

TEST_F(Diagnosis, OfNccl) {
  facts.libraries.nccl = 21701;
  EXPECT_THAT(only(Level::warning, "NCCL"), HasSubstr("2.17.1"));
  facts.libraries.nccl = 2804;
  EXPECT_THAT(only(Level::warning, "NCCL"), HasSubstr("2.8.4"));
  facts.libraries.nccl = 0;
  EXPECT_THAT(only(Level::warning, "NCCL"), HasSubstr("nvidia-nccl-cu13"));
  EXPECT_THAT(findings_text(diagnose(facts)), HasSubstr("GPU memory    right copies"));
  facts.libraries.error = "cannot load it";
  only(Level::problem, "NCCL");
}

TEST_F(Diagnosis, OnlyATrialThatPassedIsGood) {
  for (const Outcome outcome : {Outcome::flaky, Outcome::skipped, Outcome::failed, Outcome::crashed,
                                Outcome::timed_out, Outcome::diverged, Outcome::not_run}) {
    facts.trial = Trial{.outcome = outcome, .message = "its words"};
    EXPECT_THAT(only(Level::problem, "all-reduce"), HasSubstr("its words"));
  }
}

TEST_F(Diagnosis, OfSharedMemory) {
  facts.free_shared_memory = 64 << 20;
  EXPECT_THAT(only(Level::warning, "/dev/shm"), HasSubstr("--shm-size"));
  facts.free_shared_memory.reset();
  only(Level::problem, "/dev/shm");
}

TEST_F(Diagnosis, OfLimits) {
  facts.has_infiniband = true;
  EXPECT_THAT(only(Level::warning, "limits"), HasSubstr("ulimit -l"));
  facts.limits = {.open_files = 1024};
  EXPECT_THAT(only(Level::warning, "limits"), HasSubstr("ulimit -Hn"));
  facts.limits = {.processes = 100};
  EXPECT_THAT(only(Level::warning, "limits"), HasSubstr("ulimit -u"));
  facts.limits = {.address_space = 1ULL << 36};
  EXPECT_THAT(only(Level::warning, "limits"), HasSubstr("ulimit -v"));
}

TEST_F(Diagnosis, ToolsNeverMakeAMachineUnfit) {
  facts.launchers = {{"srun"}};
  only(Level::absent, "srun");
  facts.launchers = {{"mpirun", false, "it crashed"}};
  only(Level::warning, "mpirun");
  facts.launchers = {};
  facts.counters_forbidden = true;
  only(Level::warning, "ncu");
  facts.profilers = {{"ncu", false, "cannot find ncu"}};
  only(Level::absent, "ncu");
}

TEST_F(Diagnosis, TheTrialHasARankForEachCard) {
  const auto ranks_and_sharing = [&] {
    const Trial trial = trial_for(machine).value_or(Trial{.ranks = 0});
    return std::pair(trial.ranks, trial.shares);
  };
  EXPECT_EQ(ranks_and_sharing(), std::pair(4, false));
  for (Gpu& instance : machine.gpus) instance.index = 0;
  EXPECT_EQ(ranks_and_sharing(), std::pair(2, true));
  machine = machine_of(1);
  machine.gpus[0].exclusive_process = true;
  EXPECT_EQ(ranks_and_sharing(), std::pair(1, false));
  machine = {};
  EXPECT_EQ(ranks_and_sharing(), std::pair(0, false));
}

}  // namespace
}  // namespace muster::doctor
