// Tests with axes. No result depends on how long anything takes.

#include <chrono>
#include <cstdlib>
#include <muster/muster.hpp>
#include <stdexcept>
#include <string>

namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

void measure_nothing(const std::string& name) {
  muster::measure(name, [] {}, {.max_time = std::chrono::seconds(0)});
}

MUSTER_NEEDS(Swept).axis("n", {7});
MUSTER_NEEDS(Swept, Grid).axis("n", muster::powers_of_two(0, 1)).axis("kind", {"ring", "tree"});

TEST(Swept, Grid) {
  for (const muster::Point& point : muster::sweep()) {
    const std::string here = std::to_string(point.integer("n")) + point.text("kind");
    ASSERT_THAT(muster::world().all_gather(here), testing::Each(here));
    ASSERT_NE(point.integer("n"), 13);
    if (point.integer("n") > 100) continue;
    measure_nothing(is_set("RENAMED") ? "other" : "step");
  }
  measure_nothing("after");
}

MUSTER_NEEDS(Kinds, Compare).axis("share", {0.1 + 0.2}).open_axis("shape", {"2x2"});

TEST(Kinds, Compare) {
  for (const muster::Point& point : muster::sweep()) {
    EXPECT_LT(point.real("share"), 1);
    EXPECT_THROW(point.integer("shape"), std::invalid_argument);
    EXPECT_THROW(point.text("n"), std::invalid_argument);
    EXPECT_THROW(muster::sweep(), std::logic_error);
    muster::compare({"a", [] {}}, {"b", [] {}}, {.max_time = std::chrono::seconds(0)});
  }
}

TEST(Swept, Forgets) { measure_nothing("once"); }

TEST(Plain, Measures) {
  EXPECT_THROW(muster::sweep(), std::logic_error);
  measure_nothing("once");
  EXPECT_FALSE(is_set("FAIL"));
}

}  // namespace
