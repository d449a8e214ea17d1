// ci/first-contact.sh, with the real probe on stand-in drivers. What would run on the GPUs is a
// script that logs its words, and fails if they hold $BROKEN.

#include <cstdlib>

#include "core/text/phrases.hpp"
#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class FirstContact : public MusterRun {
 protected:
  FirstContact() {
    const char* libraries = std::getenv("LD_LIBRARY_PATH");
    env["LD_LIBRARY_PATH"] =
        STANDIN_FOLDER + (libraries == nullptr ? "" : ":" + std::string(libraries));
    env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
    env["PATH"] = (dir / "bin").string() + ":" + std::getenv("PATH");
    env["TMPDIR"] = dir;
    create_directory(dir / "bin");
    const std::string logs = R"(echo "$MUSTER_FLAGS$*" >>"$SCRATCH/calls"
      case "$*" in *"${BROKEN:-nothing}"*) echo "it broke"; exit 1 ;; esac)";
    script("gpu_fault_tests", logs);
    script("muster", R"(case $1 in
        topology | --version) exec "$MUSTER_RUNNER" "$@" ;;
        profile) echo "cannot find the tool"; exit 2 ;;
      esac
      )" + logs);
    script("nvidia-smi", R"(case $1 in
        -L) for n in 0 1; do echo "GPU-0000000$n-0405-0607-0809-fafbfcfdfeff"; done ;;
        topo) printf '\tGPU0\tGPU1\nGPU0\t X \tNV4\nGPU1\tNV4\t X \n' ;;
      esac)");
  }

  void script(const std::string& name, const std::string& text) const {
    write("bin/" + name, "#!/bin/sh\n" + text + "\n");
    permissions(dir / "bin" / name, std::filesystem::perms::owner_all);
  }

  int run_on(const std::string& machine, const std::string& only = ".*") {
    env["MUSTER_STANDIN"] = machine;
    const std::string program = PROJECT_FOLDER "/ci/first-contact.sh";
    return call({program, "--bin", "bin", "--only", only});
  }

  std::string report() const { return contents(dir / "first-contact.txt"); }

  /// The names of the checks with this result.
  std::string checks(const std::string& result) const {
    Words names;
    for (const std::string& line : split(report(), '\n')) {
      if (line.starts_with(result + "  ")) names.push_back(split(line.substr(11), ' ').at(0));
    }
    return join(names, " ");
  }
};

TEST_F(FirstContact, ListsWhatOneGpuCannotShowAsNotTried) {
  EXPECT_EQ(run_on("gpus=1"), 0);
  EXPECT_EQ(checks("passed"), "topology gpus doctor fixtures faults kernels against");
  EXPECT_EQ(
      checks("not tried"),
      "links placement nccl peer-memory nvlink profilers lockstep mig exclusive nodes fabric");
  EXPECT_THAT(report(), HasSubstr("NCCL between GPUs (needs 2 whole GPUs; found 1)"));
}

TEST_F(FirstContact, TriesSeveralGpusWithoutSharingThem) {
  env["MUSTER_FLAGS"] = "--share-gpus";
  EXPECT_EQ(run_on("gpus=2 nvlink=all"), 0);
  EXPECT_EQ(checks("not tried"), "profilers lockstep mig exclusive nodes fabric");
  EXPECT_THAT(report(), HasSubstr("(cannot find the tool)"));
  EXPECT_THAT(contents(dir / "calls"),
              AllOf(ContainsRegex("AllReduceNvlink[^\n]*--fail-on-skip"), Not(HasSubstr("share"))));
}

TEST_F(FirstContact, ReportsEachFailureAndGoesOn) {
  env["BROKEN"] = "OneGpuEach";
  EXPECT_EQ(run_on("gpus=2 peer=all"), 1);
  EXPECT_EQ(checks("FAILED"), "links placement");
  EXPECT_THAT(checks("passed"), EndsWith("nccl peer-memory"));
  EXPECT_THAT(report(), HasSubstr("it broke"));
}

TEST_F(FirstContact, RefusesAChoiceOfNoCheck) {
  EXPECT_EQ(run_on("gpus=1", "doctor"), 0);
  EXPECT_EQ(run_on("gpus=1", "docter"), 2);
}

TEST_F(FirstContact, IsNotGreenWithoutAWorkingGpu) {
  EXPECT_EQ(run_on("gpus=0"), 77);
  EXPECT_EQ(run_on("gpus=2 fail=cuInit:803"), 1);
  EXPECT_THAT(report(), HasSubstr("the drivers do not match"));
}

}  // namespace
}  // namespace muster::testing_support
