#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Completion : public MusterRun {
 protected:
  std::string offered_by_bash(const std::string& line) {
    EXPECT_EQ(call({"bash", "-c", R"sh(eval "$("$0" completion bash)"; COMP_WORDS=($1)
                    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _muster; echo -n "${COMPREPLY[*]}")sh",
                    program("muster"), line}),
              0);
    return said;
  }
};

TEST_F(Completion, OffersWhatEachCommandTakes) {
  EXPECT_EQ(offered_by_bash("muster re"), "reduce report resource-spec");
  EXPECT_EQ(offered_by_bash("muster run tests --share"), "--share-gpus");
  EXPECT_EQ(offered_by_bash("muster run --gtest_fi"), "--gtest_filter=");
  EXPECT_EQ(offered_by_bash("muster merge --share"), "");
  EXPECT_EQ(offered_by_bash("muster exec -- pytest --share"), "");
  EXPECT_EQ(muster("completion", {"csh"}), 2);
}

TEST_F(Completion, EveryCommandHasHelpWithAnExample) {
  for (const char* command : {"run", "exec", "plan", "topology", "merge", "report", "compare",
                              "profile", "align", "resource-spec", "completion"}) {
    EXPECT_EQ(muster(command, {"--help"}), 0);
    EXPECT_THAT(said, HasSubstr("Example")) << command;
  }
}

}  // namespace
}  // namespace muster::testing_support
