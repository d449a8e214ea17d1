// --against under ctest: which of the old build's tests get an entry.

#include "tests/end_to_end/against_ctest.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
namespace fs = std::filesystem;

TEST_F(Against, CtestsEntriesFindTheirOldProgramInAFolder) {
  build("bin/tests", "A.a:x=100 B.b:y=100 New.n:z=1");
  build("base/bin/tests", "A.a:x=100 B.b:y=100");
  build("base/other/tests", "unlistable");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nenable_testing()\n"
        "include([[" PROJECT_FOLDER
        "/cmake/MusterDiscoverTests.cmake]])\n"
        "add_executable(muster::runner IMPORTED)\nadd_executable(tests IMPORTED)\n"
        "set_property(TARGET muster::runner PROPERTY IMPORTED_LOCATION [[" +
            program("muster") +
            "]])\n"
            "set_property(TARGET tests PROPERTY IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/bin/tests)\n"
            "muster_discover_tests(tests)\n");
  ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "."}), 0);
  // The folder holds the new program too.
  env["MUSTER_FLAGS"] = "-n1 --against " + dir.string();
  const auto passes = [&] { return call({CTEST_PROGRAM, "--output-on-failure"}) == 0; };
  EXPECT_TRUE(passes());
  build("base/bin/tests", "A.a:x=100 B.b:y=50");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 3"), HasSubstr("\"y\" is slower"),
                          HasSubstr("the old tests is " + (dir / "base/bin/tests").string())));
  build("base/bin/tests", "A.a:x=100 B.b:y=100");
  write("base/CMakeLists.txt", contents(dir / "CMakeLists.txt") +
                                   "add_executable(dropped IMPORTED)\n"
                                   "set_property(TARGET dropped PROPERTY IMPORTED_LOCATION "
                                   "${CMAKE_SOURCE_DIR}/bin/dropped)\n"
                                   "muster_discover_tests(dropped)\n");
  ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "-S", "base", "-B", "base/build"}), 0);
  build("base/bin/dropped", "Dropped.d:");
  EXPECT_TRUE(passes());
  build("base/bin/dropped", "Dropped.d:v=1");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 4"), HasSubstr("(old Dropped.d)")));
  build("base/bin/tests", "A.a: Gone.g:w=1");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, HasSubstr("(old Gone.g)"));
  fs::remove_all(dir / "base");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, HasSubstr("holds no program named tests"));
}

TEST_F(AgainstUnderCtest, ALostProgramRunsWithItsOldOptionsWhereverItsBuildHasMoved) {
  configure("new", "");
  configure("old", call_for("Unit.*"));
  EXPECT_TRUE(passes("old"));
  configure("old", "muster_discover_tests(other)");
  fs::rename(dir / "old", dir / "moved");
  EXPECT_FALSE(passes("moved"));
  EXPECT_THAT(said, AllOf(HasSubstr("old-other"), HasSubstr("measures \"y\"")));
}

TEST_F(AgainstUnderCtest, OfSeveralCallsForOneProgramTheLostOneRunsWhereverItStood) {
  const std::string speed = call_for("Other.*");
  const std::string unit = call_for("Unit.*");
  for (const std::string& old : {speed + unit, unit + speed}) {
    configure("old", old);
    for (const char* options : {"", "--retries=1"}) {
      configure("new", call_for("Unit.*", options));
      EXPECT_FALSE(passes("old"));
      EXPECT_THAT(said, HasSubstr("(old Other.o)"));
    }
    configure("new", call_for("U*"));
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("(old Other.o)"));

    configure("new", speed);
    build("new/build/other", "Other.o:y=100 Unit.u:");
    EXPECT_TRUE(passes("old"));
  }
}

TEST_F(AgainstUnderCtest, ATestThatNoCallSelectsAnyMoreIsRed) {
  const std::vector<std::pair<std::string, std::string>> changes = {
      {call_for("*"), call_for("Unit.*")},
      {call_for("Other.*") + call_for("Unit.*"), call_for("Unit.*") + call_for("Added.*")},
      {call_for("*"), call_for("*", "--exclude-label speed")},
      {call_for("*", "--exclude-label slow --label speed"),
       call_for("*", "--exclude-label speed --label slow") + call_for("Unit.*")},
      {call_for("*"), call_for("*", "PROPERTIES DISABLED on")},
      {call_for("*", "RANKS 2"), call_for("*", "RANKS 1")}};
  for (const auto& [old, now] : changes) {
    SCOPED_TRACE(old + now);
    configure("old", old);
    configure("new", now);
    build("old/build/other", "Other.o:y=100 Unit.u: @Other.*");
    build("new/build/other", "Other.o:y=100 Unit.u: Added.a: @Other.*");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, AllOf(HasSubstr("old-other"), HasSubstr("(old Other.o)")));
  }
}

TEST_F(AgainstUnderCtest, OnlyTheTestsThatAreLeftOutRunInTheOldEntry) {
  configure("old", call_for("*"));
  configure("new", call_for("Other.*"));
  build("new/build/other", "Other.o:y=100 Unit.u:");
  EXPECT_TRUE(passes("old"));
  EXPECT_THAT(said, HasSubstr("old-other"));
}

TEST_F(AgainstUnderCtest, AFlagFileThatSelectsLessIsRed) {
  for (const std::string side : {"old", "new"}) {
    configure(side,
              "muster_discover_tests(other TEST_PREFIX perf. EXTRA_ARGS "
              "--gtest_flagfile=${CMAKE_SOURCE_DIR}/flags)");
    write(side + "/flags", "--gtest_filter=*\n");
  }
  build("new/build/other", "Other.o:y=100 Unit.u:");
  EXPECT_TRUE(passes("old"));
  EXPECT_THAT(said, Not(HasSubstr("old-")));
  write("new/flags", "--gtest_filter=Unit.*\n");
  EXPECT_FALSE(passes("old", "", {"-R", "perf"}));
  EXPECT_THAT(said, HasSubstr("(old Other.o)"));
}

TEST_F(AgainstUnderCtest, TheNewQuarantineAcceptsALoss) {
  for (const std::string option : {"--quarantine=", "--quarantine "}) {
    configure("old", call_for("*", option + "${CMAKE_SOURCE_DIR}/list"));
    configure("new", call_for("Unit.*", option + "${CMAKE_SOURCE_DIR}/list"));
    for (const char* file : {"old/list", "new/list"}) write(file, "");
    EXPECT_FALSE(passes("old"));
    write("new/list", "Other.o until 2999-01-01\n");
    EXPECT_TRUE(passes("old"));
  }
}

TEST_F(AgainstUnderCtest, ATargetsOwnFlagsLeaveTheGateOn) {
  for (const std::string property :
       {"ENVIRONMENT [[$<$<BOOL:1>:MUSTER_FLAGS=--tolerance 20>;A=1]]",
        "ENVIRONMENT_MODIFICATION [[MUSTER_FLAGS=set:--tolerance 20]]"}) {
    for (const char* side : {"old", "new"})
      configure(side, "muster_discover_tests(other PROPERTIES " + property + ")");
    build("new/build/other", "Other.o:y=110 Unit.u:");
    EXPECT_TRUE(passes("old", "--tolerance 1"));
    build("new/build/other", "Other.o:y=150 Unit.u:");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
  }
}

TEST_F(AgainstUnderCtest, CMakesOwnDiscoveryNoticesALostTestAndAllowsANewOne) {
  const std::string call =
      "include(GoogleTest)\ngtest_discover_tests(other DISCOVERY_MODE PRE_TEST)";
  for (const char* side : {"old", "new"}) configure(side, call);
  env["MUSTER_RUNNER"] = program("muster");
  build("old/build/other", "Other.o:y=100 Unit.u: Unit.gone: Unit.DISABLED_d:d=1");
  build("new/build/other", "Other.o:y=100 Unit.u: Added.a:z=1");
  EXPECT_TRUE(passes("old"));
  EXPECT_THAT(said, HasSubstr("Added.a"));
  for (const char* script : {"Unit.u:", "Other.DISABLED_o:y=100 Unit.u:"}) {
    fs::remove(dir / "new/build/other");
    build("new/build/other", script);
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("(old Other.o)"));
  }
}

TEST_F(AgainstUnderCtest, CallsMayBeMergedSplitAndEdited) {
  const std::string split = call_for("Other.*") + call_for("Unit.*");
  const std::vector<std::pair<std::string, std::string>> changes = {
      {split, call_for("*")},
      {call_for("*"), split},
      {call_for("*"),
       call_for("*", "--retries=1 PER TEST PROPERTIES ENVIRONMENT A=1 DISABLED OFF")}};
  for (const auto& [old, now] : changes) {
    SCOPED_TRACE(old + now);
    configure("old", old);
    configure("new", now);
    build("old/build/other", "Other.o:y=100 Unit.u:z=100");
    build("new/build/other", "Other.o:y=100 Unit.u:z=100");
    EXPECT_TRUE(passes("old"));
    EXPECT_THAT(said, Not(HasSubstr("old-")));
    build("new/build/other", "Other.o:y=150 Unit.u:z=100");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
  }
}

TEST_F(AgainstUnderCtest, OneCallDoesNotAnswerForTwoThatRanATestDifferently) {
  const auto with = [](const std::string& type) {
    return call_for("*", "PROPERTIES ENVIRONMENT TYPE=" + type);
  };
  configure("old", with("fp16") + with("fp32"));
  for (const char* type : {"fp16", "bf16"}) {
    configure("new", with(type));
    build("new/build/other", "Other.o:y=100 Unit.u:");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("(old Other.o)"));
  }
}

TEST_F(AgainstUnderCtest, OfProgramsOfOneNameTheLostOneRunsWhereverItStood) {
  const auto declare = [&](const std::string& side, const std::string& variants) {
    configure(side, "foreach(name " + variants + R"()
  add_executable(${name} IMPORTED)
  set_property(TARGET ${name} PROPERTY IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/${name}/tests)
  muster_discover_tests(${name})
endforeach())");
    build(side + "/build/fp16/tests", "A.a:y=100");
    build(side + "/build/fp32/tests", "A.a:");
  };
  for (const char* old : {"fp16 fp32", "fp32 fp16"}) {
    declare("old", old);
    declare("new", "fp32");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, AllOf(HasSubstr("old-fp16"), HasSubstr("measures \"y\"")));
    declare("new", "fp16");
    EXPECT_TRUE(passes("old"));
  }
}

TEST_F(AgainstUnderCtest, ALostWorldSizeIsRed) {
  configure("new", "");
  configure("old", "muster_discover_tests(kept RANKS 2)");
  EXPECT_FALSE(passes("old"));
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 2"), HasSubstr("(old Kept.k)")));
}

TEST_F(AgainstUnderCtest, AProgramThatHasLostAllOfTheSelectionIsRed) {
  for (const char* side : {"old", "new"}) configure(side, "muster_discover_tests(other)");
  EXPECT_TRUE(passes("old", "--gtest_filter=Kept.*"));
  EXPECT_FALSE(passes("old", "--gtest_filter=Kept.*:Other.*"));
  EXPECT_THAT(said, HasSubstr("(old Other.o)"));
}

TEST_F(AgainstUnderCtest, ALostPytestSuiteIsRed) {
  if (const std::string why = why_no_pytest(); !why.empty()) GTEST_SKIP() << why;
  configure("new", "");
  configure("old", "muster_discover_pytest(py ARGS . PYTHON " + python_for_tests() + ")");
  write("old/tests/test_it.py", "def test_it(): pass\n");
  EXPECT_TRUE(passes("old"));
  write("old/tests/test_it.py",
        "import muster\ndef test_it(): muster.measure('z', lambda: sum(range(999)), max_time=0)\n");
  EXPECT_FALSE(passes("old"));
  EXPECT_THAT(said, AllOf(HasSubstr("old-py"), HasSubstr("measures \"z\"")));
}

TEST_F(AgainstUnderCtest, PytestsTestsAreKnownByTheirFileWhicheverCallRunsThem) {
  if (const std::string why = why_no_pytest(); !why.empty()) GTEST_SKIP() << why;
  env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1";
  const auto suite = [](const std::string& name, const std::string& words) {
    return "muster_discover_pytest(" + name + " PYTHON " + python_for_tests() + " ARGS " + words +
           ")\n";
  };
  for (const std::string folder : {"old/tests/a", "old/tests/b", "new/tests/a", "new/tests/b"}) {
    fs::create_directories(dir / folder);
    write(folder + "/pytest.ini", "[pytest]\n");
    write(folder + "/test_it.py", R"(
import itertools, muster, muster._timers
def test_it(monkeypatch):
    monkeypatch.setattr(muster._timers, "perf_counter", itertools.count(0, 0.01).__next__)
    muster.measure("z", lambda: None, max_time=0)
)");
  }
  configure("old", suite("py", "a"));
  configure("new", suite("renamed", "a --rootdir=."));
  EXPECT_TRUE(passes("old"));
  EXPECT_THAT(said, Not(HasSubstr("old-")));
  write("new/tests/a/test_added.py", "def test_added(): pass\n");
  configure("new", suite("py", "a/test_it.py a/test_added.py") + suite("more", "a/test_added.py"));
  EXPECT_TRUE(passes("old"));
  configure("new", suite("py", "b"));
  EXPECT_FALSE(passes("old"));
  EXPECT_THAT(said, AllOf(HasSubstr("old-py"), HasSubstr("measures \"z\"")));
}

}  // namespace
}  // namespace muster::testing_support
