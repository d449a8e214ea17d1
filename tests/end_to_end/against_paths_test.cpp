// --against: the old build loads its own files, and not the new one's.

#include "tests/end_to_end/against_ctest.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
namespace fs = std::filesystem;

TEST_F(Against, TheOldBuildLoadsItsOwnFiles) {
  for (const auto& [top, time] :
       {std::pair<std::string, const char*>{"a b/", "150"}, {"a b/base/", "100"}}) {
    build(top + "bin/tests", "A.a:loads");
    for (const char* file : {"kernel", "bin/kernel"}) write(top + file, time);
    write(top + "version" + time, time);
    fs::create_symlink(std::string("version") + time, dir / top / "latest");
    write(top + "wrap", "#!/bin/sh\nKERNELS=${0%/*}/bin exec \"$@\"\n");
    fs::permissions(dir / top / "wrap", fs::perms::owner_all);
  }
  fs::create_directory_symlink(dir / "a b", dir / "link");
  const std::string top = dir / "a b";
  const auto run_in = [&](const std::string& folder, const Words& options) {
    Words words = {"env", "-C", folder, program("muster"), "run", top + "/bin/tests"};
    words.insert(words.end(), {"--against", top + "/base", "-n1", "-o", out});
    words.insert(words.end(), options.begin(), options.end());
    return call(words);
  };
  for (const auto& [folder, options] : std::vector<std::pair<std::string, Words>>{
           {top, {}},
           {top + "/bin", {}},
           {dir, {"--env", "KERNELS=/usr/lib:" + top + "/bin"}},
           {dir, {"--env", "KERNELS=" + (dir / "link").string()}},
           {dir, {"--env", "KERNELS=a b/bin"}},
           {dir, {"--wrap", "env 'KERNELS=" + top + "/bin'"}},
           {top, {"--wrap", "./wrap"}},
           {dir, {"--", "--kernel=" + top + "/latest"}},
           {dir, {"--", "--kernel=" + top + "/bin/kernel"}}}) {
    SCOPED_TRACE(folder + PrintToString(options));
    EXPECT_EQ(run_in(folder, options), 1);
    EXPECT_NEAR(change("loaded"), 0.5, 1e-9);
  }
  // What the old build lacks is shared, as data is. A folder to run in is not.
  fs::create_directory(dir / "a b/data");
  write("a b/data/kernel", "300");
  EXPECT_EQ(run_in(dir, {"--env", "KERNELS=" + top + "/data"}), 0);
  EXPECT_EQ(run_in(top + "/data", {}), 1);
  EXPECT_THAT(said, HasSubstr(", run in " + top + "/base\n"));
}

TEST_F(Against, ALibraryOfTheNewBuildIsNotComparedWithItself) {
  const auto run_with = [&](const std::string& library) {
    for (const char* tests : {"new/tests", "old/tests"})
      build(tests, "A.a:opens" + (dir / library).string() + ",x=100");
    return muster("run", {"new/tests", "--against", "old", "-n1", "-o", out});
  };
  build_library("new/libkernel.so.2", 2);
  build_library("installed/libkernel.so.2", 2, "-s");
  EXPECT_EQ(run_with("new/libkernel.so.2"), 0) << "what the old tree lacks is shared";

  build_library("old/libkernel.so.1", 1);
  const std::string source = "the new build's " + (dir / "new/libkernel.so.2").string();
  EXPECT_EQ(run_with("new/libkernel.so.2"), 1);
  EXPECT_THAT(said, HasSubstr("could not be compared, since the old build has loaded " + source));
  EXPECT_EQ(run_with("installed/libkernel.so.2"), 1);
  EXPECT_THAT(said, HasSubstr("installed/libkernel.so.2, a copy of " + source));
  EXPECT_EQ(run_with("old/libkernel.so.1"), 1);
  EXPECT_THAT(said, HasSubstr("since this build has loaded the old build's"));
  build("old/tests", "A.a:opens" + (dir / "old/libkernel.so.1").string() + ",x=100");
  build("new/tests", "A.a:opens" + (dir / "new/libkernel.so.2").string() + ",x=100");
  EXPECT_EQ(muster("run", {"new/tests", "--against", "old", "-n1", "-o", out}), 0);

  build_library("old/libkernel.so.1", 2);
  EXPECT_EQ(run_with("installed/libkernel.so.2"), 0) << "it has not changed";
}

TEST_F(Against, AnOutdatedInstallationIsNotComparedWithItself) {
  const std::string installed = dir / "installed/libkernel.so";
  build_library("installed/libkernel.so", 3);
  for (const std::string side : {"old", "new"}) {
    build(side + "/tests", "A.a:opens" + installed + ",x=100");
    build_library(side + "/libkernel.so", side == "old" ? 1 : 2);
    write(side + "/CMakeCache.txt", "");
  }
  const Words words = {"new/tests", "--against", "old", "-n1", "-o", out};
  EXPECT_EQ(muster("run", words), 0) << "the trees may hold mocks of it";
  for (const std::string side : {"old", "new"}) {
    write(side + "/install_manifest.txt", installed);
    EXPECT_EQ(muster("run", words), 1);
    EXPECT_THAT(said, HasSubstr("an outdated installation of " + (dir / side).string()));
    fs::remove(dir / side / "install_manifest.txt");
  }
}

TEST_F(Against, ACopyOfTheProgramDoesNotKeepItsLibraries) {
  build_library("libkernel.so", 1);
  const std::string script = "A.a:opens" + (dir / "libkernel.so").string() + ",x=100";
  EXPECT_EQ(against(script, script), 0);
  build_library("libkernel.so", 2);
  EXPECT_EQ(against(script, script), 1);
  EXPECT_THAT(said, HasSubstr("has loaded the new build's " + (dir / "libkernel.so").string()));
}

TEST_F(AgainstUnderCtest, TheOldBuildLoadsFromItsOwnBuildAndSources) {
  for (const auto& [properties, folder] :
       {std::pair("", "build/tests"),
        {"PROPERTIES WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/tests", "tests"},
        {"PROPERTIES ENVIRONMENT KERNELS=${CMAKE_BINARY_DIR}", "build"}}) {
    SCOPED_TRACE(properties);
    for (const std::string side : {"old", "new"}) {
      configure(side, "muster_discover_tests(other " + std::string(properties) + ")");
      build(side + "/build/other", "Other.o:loads");
      write(side + "/" + folder + "/kernel", "100");
    }
    EXPECT_TRUE(passes("old"));
    write(std::string("new/") + folder + "/kernel", "150");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("\"loaded\" is slower: +50.0%"));
  }
}

TEST_F(AgainstUnderCtest, WhatOnlyTheNewBuildHasMadeIsNotLentToTheOld) {
  for (const std::string side : {"old", "new"}) {
    configure(
        side,
        "muster_discover_tests(other PROPERTIES ENVIRONMENT KERNELS=${CMAKE_BINARY_DIR}/lib)");
    build(side + "/build/other", "Other.o:loads");
  }
  fs::create_directory(dir / "new/build/lib");
  write("new/build/lib/kernel", "150");
  EXPECT_FALSE(passes("old"));
  EXPECT_THAT(said, HasSubstr("could not be compared"));
}

}  // namespace
}  // namespace muster::testing_support
