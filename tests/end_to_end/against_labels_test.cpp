// --against under ctest -L, for labels that the new build has lost.

#include "tests/end_to_end/against_ctest.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

TEST_F(AgainstUnderCtest, ADirectorysLabelStillSelectsToo) {
  const std::string labelled = "set_directory_properties(PROPERTIES LABELS speed)\n";
  configure("old", labelled + call_for("*"));
  configure("new", call_for("*"));
  build("new/build/other", "Other.o:y=150 Unit.u:");
  EXPECT_FALSE(passes("old", "", {"-L", "speed"}));
  EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
  configure("new", "");
  EXPECT_FALSE(passes("old", "", {"-L", "speed"}));
  EXPECT_THAT(said, HasSubstr("(old Other.o)"));
}

TEST_F(AgainstUnderCtest, ALabelThatWasAPropertyStillSelectsToo) {
  const std::string call =
      "muster_discover_tests(kept PROPERTIES LABELS speed)\n"
      "muster_discover_tests(other PROPERTIES LABELS ";
  configure("old", call + "[[gpu;speed]])");
  configure("new", call + "gpu)");
  build("new/build/other", "Other.o:y=150");
  EXPECT_FALSE(passes("old", "", {"-L", "speed"}));
  EXPECT_THAT(said, HasSubstr("\"y\" is slower"));

  const auto part = [](const std::string& filter, const std::string& label) {
    return call_for(filter, "PROPERTIES LABELS " + label);
  };
  for (const std::string& old :
       {part("*", "speed"), part("Unit.*", "unit") + part("Other.*", "speed")}) {
    configure("old", old);
    configure("new", part("Unit.*", "speed") + part("Other.*", "unit"));
    build("new/build/other", "Other.o:y=150 Unit.u:");
    EXPECT_FALSE(passes("old", "", {"-L", "speed"}));
    EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
  }

  for (const char* side : {"old", "new"}) configure(side, call + "[[gpu;speed]])");
  build("new/build/other", "Other.o:y=100 Unit.u:");
  EXPECT_TRUE(passes("old", "", {"-L", "speed"}));
  EXPECT_THAT(said, Not(HasSubstr("old-")));
}

TEST_F(AgainstUnderCtest, ALabelStillSelectsWhatHadItInTheOldBuild) {
  for (const std::string per : {"SUITE", "TEST", "BINARY"}) {
    SCOPED_TRACE(per);
    for (const char* side : {"old", "new"}) {
      configure(side, "muster_discover_tests(other PER " + per + ")");
      build(side + std::string("/build/kept"), "Kept.k:x=100 @Kept.*");
    }
    const auto passes_by_label = [&](const std::string& old_script, const std::string& script) {
      build("old/build/other", old_script);
      build("new/build/other", script);
      return passes("old", "", {"-L", "speed"});
    };
    EXPECT_TRUE(passes_by_label("A.a:y=100 @A.a", "A.a:y=100 @A.a"));
    EXPECT_THAT(said, Not(HasSubstr("old-")));
    EXPECT_FALSE(passes_by_label("A.a:y=100 @A.a", "A.a:y=150"));
    EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
    for (const std::string lost : {"A.b", "B.b"}) {
      EXPECT_TRUE(passes_by_label("A.a: " + lost + ": @*.b", "A.a:"));
      EXPECT_FALSE(passes_by_label("A.a: " + lost + ":y=100 @*.b", "A.a:"));
      EXPECT_THAT(said, HasSubstr("(old " + lost + ")"));
    }
    build("old/build/other", "A.a: A.b: @A.b");
    build("new/build/other", "A.a:fail");
    EXPECT_FALSE(passes("old", "", {"-LE", "speed"}));
    EXPECT_THAT(said, HasSubstr("wrong sum"));
  }
}

}  // namespace
}  // namespace muster::testing_support
