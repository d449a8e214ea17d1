// --against, for pytest suites.

#include "tests/end_to_end/against.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
namespace fs = std::filesystem;

/// Two checkouts, whose `library.COST` moves the clock that muster's timer reads.
class AgainstInPython : public Against {
 protected:
  void SetUp() override {
    if (const std::string why = why_no_pytest(); !why.empty()) GTEST_SKIP() << why;
    env["PYTHONDONTWRITEBYTECODE"] = env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1";
    env["PYTHONPATH"] = dir / "src";
    fs::create_directory(dir / ".git");
    for (const std::string checkout : {"", "base/"}) {
      fs::create_directories(dir / checkout / "src");
      write(checkout + "src/library.py", checkout.empty() ? "COST = 103" : "COST = 100");
      write(checkout + "test_speed.py", R"(
import library, muster, muster._timers

def test_it(monkeypatch):
    clock = [0.0]
    def work():
        clock[0] += library.COST * 1e-6
    monkeypatch.setattr(muster._timers, "perf_counter", lambda: clock[0])
    muster.measure("x", work, max_time=0)
)");
    }
  }

  int pytest(const std::string& old, const Words& words = {"-n1", "test_speed.py"}) {
    Words all = {"--python", python, "--against", old, "--against-time=0", "-o", out};
    all.insert(all.end(), words.begin(), words.end());
    return muster("pytest", all);
  }

  const std::string python = python_for_tests();
};

TEST_F(AgainstInPython, AFolderIsTheOldCheckout) {
  EXPECT_EQ(pytest("base", {"-n2", "test_speed.py"}), 1);
  EXPECT_NEAR(change("x"), 0.03, 1e-6);
  EXPECT_EQ(pytest("."), 2);
}

TEST_F(AgainstInPython, OutsideGitASubfolderIsNotComparedWithItself) {
  fs::remove(dir / ".git");
  fs::create_directory(dir / "tests");
  fs::copy_file(dir / "test_speed.py", dir / "tests/test_speed.py");
  EXPECT_EQ(call({"sh", "-c", "cd tests && exec \"$@\"", "sh", program("muster"), "pytest", "-n1",
                  "--python", python, "--against", "../base", "--against-time=0", "-o", out}),
            1);
  EXPECT_THAT(said, HasSubstr("Run muster in " + dir.string()));
}

TEST_F(AgainstInPython, AnUnbuiltCheckoutIsNotLentTheNewLibrary) {
  build_library("lib/libkernel.so", 1);
  env["KERNEL"] = dir / "lib/libkernel.so";
  for (const std::string checkout : {"", "base/"})
    write(checkout + "src/library.py",
          "import ctypes, os; ctypes.CDLL(os.environ['KERNEL']); COST = 1");
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_THAT(said, HasSubstr("has loaded the new build's " + (dir / "lib/libkernel.so").string()));
  fs::create_directory_symlink("../lib", dir / "base/lib");
  EXPECT_EQ(pytest("base"), 0);
}

TEST_F(AgainstInPython, EachBuildHasItsOwnCacheOfTorchExtensions) {
  env["TORCH_EXTENSIONS_DIR"] = dir / "cache";
  for (const std::string checkout : {"", "base/"}) {
    write(checkout + "src/library.py", R"(
import os, pathlib
built = pathlib.Path(os.environ["TORCH_EXTENSIONS_DIR"], "kernel")
built.parent.mkdir(parents=True, exist_ok=True)
built.exists() or built.write_text("100" if "base" in __file__ else "103")
COST = int(built.read_text())
)");
  }
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_NEAR(change("x"), 0.03, 1e-6);
}

TEST_F(AgainstInPython, ASuiteThatLeavesMusterTomlIsMissed) {
  for (const std::string checkout : {"", "base/"})
    write(checkout + "test_other.py", "def test_it(): assert 1 + 1 == 2");
  fs::remove(dir / "test_speed.py");
  write("base/muster.toml", "[suites.all]\npytest = ['test_speed.py', 'test_other.py']");
  write("muster.toml", "[suites.all]\npytest = ['test_other.py']");
  EXPECT_EQ(muster("test", {"--python", python, "--against", "base", "-n1", "-o", out}), 1);
  EXPECT_THAT(said, HasSubstr("(old test_speed.py::test_it)"));
  EXPECT_THAT(said, HasSubstr("the old build measures \"x\""));
}

TEST_F(AgainstInPython, MusterTomlMayNameANewFile) {
  write("test_other.py", "def test_it(): assert 1 + 1 == 2");
  write("base/muster.toml", "[suites.all]\npytest = ['test_speed.py']");
  write("muster.toml", "[suites.all]\npytest = ['test_speed.py', 'test_other.py']");
  EXPECT_EQ(
      muster("test", {"--python", python, "--against=base", "--tolerance=5", "-n1", "-o", out}), 0);
  EXPECT_NEAR(change("x"), 0.03, 1e-6);
}

TEST_F(AgainstInPython, ARenamedFileIsNoPass) {
  write("src/library.py", "COST = 100");
  for (const char* file : {"base/test_before.py", "test_after.py"})
    fs::copy_file(dir / "test_speed.py", dir / file);
  EXPECT_EQ(pytest("base", {"-n1", "test_speed.py", "test_after.py"}), 2);
  EXPECT_THAT(said, HasSubstr("test_after.py"));
}

TEST_F(AgainstInPython, AFileIsTheOldPython) {
  write("old_python", "#!/bin/sh\nPYTHONPATH=base/src exec " + python + " \"$@\"\n");
  fs::permissions(dir / "old_python", fs::perms::owner_all);
  write("base/src/library.py", "COST = 206");
  EXPECT_EQ(pytest("./old_python"), 0);
  EXPECT_NEAR(change("x"), -0.5, 1e-6);
}

TEST_F(AgainstInPython, TheCheckoutMustNotHideTheOldPythonsPackage) {
  fs::create_directories(dir / "old/site-packages");
  write("old/site-packages/library.py", "COST = 50");
  write("library.py", "COST = 103");
  write("old_python", "#!/bin/sh\nPYTHONPATH=old/site-packages exec " + python + " \"$@\"\n");
  fs::permissions(dir / "old_python", fs::perms::owner_all);
  EXPECT_EQ(pytest("./old_python"), 1);
  EXPECT_THAT(said, HasSubstr("and not its own library"));
}

TEST_F(AgainstInPython, PathsInVariablesAndArgumentsLeadToTheOldCheckout) {
  for (const std::string checkout : {"", "base/"}) {
    write(checkout + "src/cost", checkout.empty() ? "103" : "100");
    write(checkout + "src/library.py", "import os\nCOST = int(open(os.environ['COST']).read())");
  }
  env["COST"] = dir / "src/cost";
  EXPECT_EQ(pytest("base", {"-n1", dir / "test_speed.py"}), 1);
  EXPECT_NEAR(change("x"), 0.03, 1e-6);
}

TEST_F(AgainstInPython, AChildFindsTheOldCopyOfAnEditableInstall) {
  fs::create_directories(dir / "hook/site-packages");
  write("hook/site-packages/sitecustomize.py",
        "import sys\nsys.path.append('" + (dir / "src").string() + "')");
  env["PYTHONPATH"] = dir / "hook/site-packages";
  for (const std::string checkout : {"", "base/"}) {
    fs::rename(dir / checkout / "src/library.py", dir / checkout / "src/inner.py");
    write(checkout + "src/library.py", R"py(import subprocess, sys
COST = int(subprocess.check_output([sys.executable, "-c", "import inner; print(inner.COST)"])))py");
  }
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_NEAR(change("x"), 0.03, 1e-6);
}

TEST_F(AgainstInPython, APackageThatWasInstalledFromTheNewCheckoutIsNoPass) {
  fs::create_directories(dir / "venv/site-packages");
  env["PYTHONPATH"] = dir / "venv/site-packages";
  write("venv/site-packages/library.py", "COST = 7  # a namesake");
  EXPECT_EQ(pytest("base"), 0);
  write("venv/site-packages/library.py", contents(dir / "src/library.py"));
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_THAT(said, HasSubstr("was installed from " + (dir / "src/library.py").string()));
  write("base/src/library.py", contents(dir / "src/library.py"));
  EXPECT_EQ(pytest("base"), 0);

  // As for an extension, of which no checkout holds a copy.
  const std::string notes = "venv/site-packages/library-1.dist-info/";
  fs::create_directory(dir / notes);
  write(notes + "METADATA", "Name: library\n");
  write(notes + "RECORD", "library.py,,\n");
  for (const std::string& source : {dir.string(), std::string("/elsewhere")}) {
    write(notes + "direct_url.json", R"({"dir_info": {}, "url": "file://)" + source + "\"}");
    EXPECT_EQ(pytest("base"), source == dir ? 1 : 0);
  }
}

TEST_F(AgainstInPython, NewCodeInTheOldBuildIsNoPass) {
  write("base/conftest.py", "import sys\nsys.path.insert(0, '" + (dir / "src").string() + "')");
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_THAT(said, HasSubstr("from the new checkout"));
  write("base/test_speed.py", "import nothing_of_the_kind");
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_THAT(entry("test_speed.py::test_it").message, HasSubstr("could not be compared"));
}

}  // namespace
}  // namespace muster::testing_support
