#include <gmock/gmock.h>

#include "core/model/error.hpp"
#include "core/model/listing.hpp"
#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using namespace testing;

Needs needs_from(const std::string& list) {
  Needs needs;
  for (const Need& need : parse_needs(list)) needs.add(need);
  return needs;
}

TEST(Needs, AListMayHoldSeveralSizes) {
  const Needs needs = needs_from("nvlink, ranks=2,4,min_compute=9.0,env=A=b=c");
  EXPECT_THAT(needs.ranks, ElementsAre(2, 4));
  EXPECT_TRUE(needs.gpu && needs.nvlink);
  EXPECT_EQ(needs.min_compute, (ComputeCapability{9, 0}));
  EXPECT_THAT(needs.env, ElementsAre(Pair("A", "b=c")));
}

TEST(Needs, BoundsOnlyTighten) {
  const Needs needs = needs_from(
      "min_ranks=3,min_ranks=2,max_ranks=13,max_ranks=20,ranks_multiple_of=2,ranks_multiple_of=3");
  std::vector<int> allowed;
  for (int size = 1; size < 30; ++size) {
    if (needs.allow_world(size)) allowed.push_back(size);
  }
  EXPECT_THAT(allowed, ElementsAre(6, 12));
}

TEST(Needs, BadValuesAreNamed) {
  for (const char* list :
       {"ranks", "ranks=0", "ranks=2,0", "min_ranks=x", "gpu=1", "min_compute=9.0.1",
        "min_compute=90", "min_memory_gib=-1", "timeout=inf", "env=x", "label", "nvlnik"}) {
    const std::string name = split(list, '=').at(0);
    EXPECT_THAT([&] { parse_needs(list); }, ThrowsMessage<UsageError>(HasSubstr(name))) << list;
  }
}

Listing listing_with(std::vector<Declaration> declarations) {
  return {{{"Gemm", "Plain"},
           {"Small/Gemm", "Sizes/3"},
           {"Gemm/0", "Typed", true},
           {"All/Gemm/bf16", "Typed", true},
           {"Gemm", "DISABLED_Off"},
           {"Gemm/Other", "Sizes/0"}},
          std::move(declarations)};
}

std::vector<bool> on_gpu(const std::string& target, bool is_filter = false) {
  std::vector<bool> flags;
  for (const Needs& needs :
       resolve_needs(listing_with({{target, is_filter, "a.cpp", 1, {{"gpu"}}}}), {}))
    flags.push_back(needs.gpu);
  return flags;
}

TEST(Declarations, NameTestsAsTheirSourceDoes) {
  EXPECT_THAT(on_gpu("Gemm"), ElementsAre(true, true, true, true, true, false));
  EXPECT_THAT(on_gpu("Gemm, Sizes"), ElementsAre(false, true, false, false, false, false));
  EXPECT_THAT(on_gpu("Gemm,Typed"), ElementsAre(false, false, true, true, false, false));
  EXPECT_THAT(on_gpu("Gemm, Off"), ElementsAre(false, false, false, false, true, false));
  EXPECT_THAT(on_gpu("*bf16*", true), ElementsAre(false, false, false, true, false, false));
  EXPECT_THAT([] { on_gpu("Small"); },
              ThrowsMessage<UsageError>(HasSubstr("a.cpp:1: MUSTER_NEEDS(Small)")));
}

TEST(Declarations, ATestsOwnComeLastWhereverTheyStand) {
  const auto needs = resolve_needs(listing_with({{"Gemm, Plain", false, "", 0, {{"ranks", "2"}}},
                                                 {"Gemm", false, "", 0, {{"ranks", "4"}}}}),
                                   {{"ranks", "8"}, {"label", "all"}});
  EXPECT_THAT(needs[0].ranks, ElementsAre(2));
  EXPECT_THAT(needs[1].ranks, ElementsAre(4));
  EXPECT_THAT(needs[5].ranks, ElementsAre(8));
  EXPECT_THAT(needs[0].labels, ElementsAre("all"));
}

TEST(Declarations, AContradictionIsAMistakeOnlyInTheSource) {
  const Declaration alone{"Gemm, Plain", false, "", 0, {{"max_ranks", "1"}}};
  EXPECT_THROW(resolve_needs(listing_with({alone, {"Gemm", false, "", 0, {{"nccl"}}}}), {}),
               UsageError);
  EXPECT_FALSE(resolve_needs(listing_with({alone}), {{"nccl"}})[0].allow_world(1));
}

TEST(Filter, MatchesAsGoogleTestDoes) {
  const auto selected = [](const char* text) {
    std::vector<std::string> names = {"A.x", "A.xy", "AB.x", "B/A.x/0"};
    std::erase_if(names, [&](const std::string& name) { return !Filter(text).matches(name); });
    return join(names, " ");
  };
  EXPECT_EQ(selected("A.x"), "A.x");
  EXPECT_EQ(selected("A*.x:B/*"), "A.x AB.x B/A.x/0");
  EXPECT_EQ(selected("A.?"), "A.x");
  EXPECT_EQ(selected("*A.x*-*y:B*"), "A.x");
  EXPECT_EQ(selected("-A.*"), "AB.x B/A.x/0");
  EXPECT_EQ(selected(""), "");
  EXPECT_EQ(selected("[A].*"), "");
  EXPECT_TRUE(Filter("*[0]\\?").matches(".a/b[0]\\c"));
}

TEST(Phrases, FoldRunsAndQuoteForAShell) {
  EXPECT_EQ(rank_list({0, 1, 2, 4, 5, 6, 7, 9}), "ranks 0, 1, 2, 4-7, 9");
  EXPECT_EQ(shell_join({"a=b/c", "", "it's *"}), "a=b/c '' 'it'\\''s *'");
}

}  // namespace
}  // namespace muster
