#include "harness/gate/coverage.hpp"

#include <gmock/gmock.h>

namespace muster::coverage_test {
namespace {

using namespace testing;

BaselineKey key_of(const std::string& test, const std::string& binary = "kernels") {
  return {.test = test, .world_size = 1, .gpu = "H100", .binary = binary};
}

Report run_that_measured(const std::string& test, Standing::Kind standing) {
  const RankResult result{.outcome = Outcome::passed,
                          .measurements = {{.name = "time", .standing = Standing{standing}}}};
  return {.cases = {{.info = {.id = {"kernels", test, 1}}, .ranks = {result}}}};
}

class BaselineCoverage : public Test {
 protected:
  void store(const std::vector<BaselineKey>& keys) {
    baseline.clear();
    for (const BaselineKey& key : keys) baseline[key]["time"] = {{1}};
  }

  Baseline baseline;
  std::vector<GatedBinary> binaries = {
      {"kernels", {"Gemm.Speed", "Gemm.New"}, [](const std::string&) { return true; }}};
  Machine machine{.gpus = {{.name = "H100"}}, .processor = "Xeon"};
  const Coverage coverage{baseline, binaries, machine};
  const Report uncompared = run_that_measured("Gemm.New", Standing::Kind::no_baseline);
};

TEST_F(BaselineCoverage, AnEntryWhoseTestIsGoneIsAGapAndStale) {
  store({key_of("Gemm.Speed"), key_of("Copy.Speed")});
  EXPECT_THAT(coverage.entries().subjects(), SizeIs(2));
  EXPECT_THAT(coverage.entries().gaps(),
              ElementsAre(Field(&Gap::cause, HasSubstr("kernels has no test Copy.Speed"))));
  EXPECT_THAT(coverage.stale_entries(), ElementsAre(key_of("Copy.Speed")));
}

TEST_F(BaselineCoverage, EntriesOfOtherBinariesAndMachinesAreNotExpected) {
  BaselineKey other_gpu = key_of("Gemm.Gone");
  other_gpu.gpu = "A100";
  BaselineKey other_processor = key_of("Gemm.Gone");
  other_processor.processor = "Epyc";
  store({key_of("Gemm.Gone", "others"), other_gpu, other_processor});
  EXPECT_THAT(coverage.entries().subjects(), IsEmpty());
  EXPECT_THAT(coverage.stale_entries(), IsEmpty());
  machine.gpus.push_back({.name = "A100"});
  EXPECT_THAT(coverage.stale_entries(), ElementsAre(other_gpu));
}

TEST_F(BaselineCoverage, AnEntryThatTheFilterLeavesOutIsNotExpected) {
  store({key_of("Gemm.Gone")});
  binaries[0].is_wanted = [](const std::string& test) { return test == "Gemm.Speed"; };
  EXPECT_THAT(coverage.entries().gaps(), IsEmpty());
  EXPECT_THAT(coverage.stale_entries(), IsEmpty());
}

TEST_F(BaselineCoverage, AnEntryOfFormatOneGoesByItsSuiteAndIsNeverDropped) {
  store({key_of("Gemm.Speed", ""), key_of("Gemm.Gone", ""), key_of("Gem.Elsewhere", "")});
  EXPECT_THAT(coverage.entries().gaps(), ElementsAre(Field(&Gap::name, HasSubstr("Gemm.Gone"))));
  EXPECT_THAT(coverage.stale_entries(), IsEmpty());
  binaries.push_back({"others", {"Gemm.Gone"}, binaries[0].is_wanted});
  EXPECT_THAT(coverage.entries().gaps(), IsEmpty());
}

TEST_F(BaselineCoverage, ARunThatMeasuredMustHaveComparedSomething) {
  store({key_of("Gemm.Speed")});
  EXPECT_THAT(coverage.idle_gates(uncompared, false),
              ElementsAre(Field(&Gap::cause, HasSubstr("It has 1 rank on H100"))));
  EXPECT_THAT(coverage.idle_gates(run_that_measured("Gemm.Speed", Standing::Kind::faster), false),
              IsEmpty());
  EXPECT_THAT(coverage.idle_gates({.cases = {{.outcome = Outcome::passed}}}, false), IsEmpty());
}

TEST_F(BaselineCoverage, AShardMayLeaveThatToOthersIfTheyHaveAnythingToCompare) {
  store({key_of("Gemm.Speed")});
  EXPECT_THAT(coverage.idle_gates(uncompared, true), IsEmpty());
  machine.gpus[0].name = "A100";
  EXPECT_THAT(coverage.idle_gates(uncompared, true), SizeIs(1));
}

TEST_F(BaselineCoverage, ABinaryThatIsKnownOnlyByAnotherNameIsAGap) {
  store({key_of("Gemm.New", "former")});
  EXPECT_THAT(coverage.idle_gates(uncompared, true),
              ElementsAre(AllOf(Field(&Gap::binary, "kernels"),
                                Field(&Gap::cause, HasSubstr("under the name former")))));
  binaries.push_back({"former", {"Gemm.New"}, binaries[0].is_wanted});
  EXPECT_THAT(coverage.idle_gates(uncompared, true), IsEmpty());
}

}  // namespace
}  // namespace muster::coverage_test
