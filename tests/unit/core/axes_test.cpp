#include "core/model/axes.hpp"

#include <gmock/gmock.h>

#include <map>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Axis declared_axis(const std::vector<std::string>& words) {
  return parse_axis(join(words, std::string(1, '\0')));
}

TEST(AxisOverride, ReadsListsRangesAndPowers) {
  for (const auto& [given, meant] : std::map<std::string, std::string>{
           {"n=4", "n=[4]"},
           {" n = [ 1, 2 ,4 ] ", "n=[1,2,4]"},
           {"n=1,2", "n=[1,2]"},
           {"n=[-1:1]", "n=[-1,0,1]"},
           {"n=[2:9:3]", "n=[2,5,8]"},
           {"n=9223372036854775806:9223372036854775807:5", "n=[9223372036854775806]"},
           {"n[pow2]=8", "n=[256]"},
           {"n[pow2]=[2:6:2]", "n=[4,16,64]"},
           {"q=[.5:.8:.1]", "q=[0.5,0.6,0.7,0.8]"},
           {"q=[-.3:.1:.1]", "q=[-0.3,-0.2,-0.1,0,0.1]"},
           {"q=[1e-20:2e-20:1e-20]", "q=[1e-20,2e-20]"},
           {"on=cuda:0", "on=[cuda:0]"}}) {
    EXPECT_EQ(parse_axis_override(given).text(), meant);
    EXPECT_EQ(parse_axis_override(meant).text(), meant);
  }
}

TEST(AxisOverride, NamesWhatIsWrong) {
  for (const auto& entry : std::map<std::string, std::string>{{"=1", "name of an axis"},
                                                              {"n[log]=1", "name of an axis"},
                                                              {"n=", "no values"},
                                                              {"n=[]", "no values"},
                                                              {"n=1,,2", "unlike ''"},
                                                              {"n=[1,2", "unlike '[1'"},
                                                              {"n={rank}", "unlike '{rank}'"},
                                                              {"n=a\nb", "printable"},
                                                              {"n=2:1", "must rise"},
                                                              {"n=1:2:0", "must rise"},
                                                              {"n=0:1000", "more than 1000"},
                                                              {"n=0:1:1e-300", "more than 1000"},
                                                              {"n[pow2]=63", "from 0 to 62"},
                                                              {"n[pow2]=1.5", "from 0 to 62"}}) {
    EXPECT_THAT([&] { parse_axis_override(entry.first); },
                ThrowsMessage<UsageError>(HasSubstr(entry.second)))
        << entry.first;
  }
}

TEST(Axis, SpellsEachValueInOneWay) {
  std::vector axes = {declared_axis({"integer", "n", "1"}), declared_axis({"real", "q", "1"})};
  apply_overrides({parse_axis_override("n=007"), parse_axis_override("q=1e3,.50,-0")}, axes);
  ASSERT_EQ(count_points(axes), 3U);
  EXPECT_EQ(point_text(point_at(axes, 0)), "n=7,q=1000");
  EXPECT_THAT(axes[1].values(), ElementsAre("1000", "0.5", "0"));
  for (const char* bad : {"n=1,01", "q=inf", "q=nan", "n=9223372036854775808"})
    EXPECT_THROW(apply_overrides({parse_axis_override(bad)}, axes), UsageError) << bad;
  EXPECT_THROW(
      apply_overrides({parse_axis_override("n=1:101"), parse_axis_override("q=1:100")}, axes),
      UsageError);
  EXPECT_THROW(declared_axis({"integer", "n"}), UsageError);
  EXPECT_THROW(declared_axis({"text", "k", "a,b"}), UsageError);
}

TEST(PointName, IsOnlyWhatASweepCouldHaveMade) {
  const PointName name = PointName::of("a[0][n=1,k=x y]");
  EXPECT_EQ(name.label, "a[0]");
  EXPECT_EQ(point_text(name.point), "n=1,k=x y");
  for (const char* plain : {"a", "a[]", "a[0]", "[n=1]", "a[n=1,n=2]", "a[n=]", "a[n=1] b"}) {
    EXPECT_EQ(PointName::of(plain).label, plain);
    EXPECT_EQ(PointName::of(plain).text(), plain);
  }
}

TEST(Axis, LeavesOutOnlyPointsThatAnotherRunWouldSweep) {
  std::vector axes = {declared_axis({"integer", "n", "1", "2"})};
  apply_overrides({parse_axis_override("n=2,3")}, axes);
  EXPECT_TRUE(is_left_out(axes, "a[n=1]", false));
  EXPECT_TRUE(is_left_out(axes, "a[n=4]", true));
  EXPECT_FALSE(is_left_out(axes, "a[n=4]", false));
  for (const char* name : {"a", "a[n=2]", "a[n=3]", "a[m=1]", "a[n=1,m=1]"})
    EXPECT_FALSE(is_left_out(axes, name, true)) << name;
  EXPECT_FALSE(is_left_out({}, "a[n=1]", true));
}

}  // namespace
}  // namespace muster
