// pytest as people use it.

#include "tests/pytest/pytest_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

using PytestHabits = PytestRun;

TEST_F(PytestHabits, EachTestHasTheOutcomeInItsName) {
  EXPECT_EQ(pytest({"habits.py", "--colour-of-paint=red"}), 0);
  EXPECT_THAT(entries(), SizeIs(12));
  for (const Entry& one : entries()) EXPECT_THAT(one.name, HasSubstr("::test_" + one.outcome));
  EXPECT_THAT(contents(dir / "notes-1"), StartsWith("session class /class /session"));
  EXPECT_THAT(contents(out / "junit.xml"), AllOf(HasSubstr(R"(classname="habits.py::TestScopes")"),
                                                 HasSubstr(R"(name="paint" value="red")")));
}

TEST_F(PytestHabits, TestsDoNotNoticeMustersThreads) {
  write("alone.py", R"(import os, signal, threading, time
from unittest import mock

def test_mock():
    with mock.patch("os.stat") as stat, mock.patch("builtins.open") as opened:
        time.sleep(1.6)
    assert stat.call_count == opened.call_count == 0

def test_signal():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    os.kill(os.getpid(), signal.SIGALRM)
    assert signal.sigwait([signal.SIGALRM]) == signal.SIGALRM

def test_count():
    assert threading.active_count() == 1
)");
  EXPECT_EQ(pytest({"alone.py"}, {"-n1"}), 0);
}

TEST_F(PytestHabits, RanksThatCollectInDifferentOrdersRunInOneAndShardsAddUp) {
  env["SHUFFLE"] = "1";
  for (const std::string index : {"0", "1"}) {
    EXPECT_EQ(
        pytest({"habits.py::TestScopes"},
               {"--gtest_total_shards=2", "--gtest_shard_index=" + index, "-o", "runs/" + index}),
        0);
  }
  EXPECT_EQ(muster("report", {"runs", "-o", out}), 0);
  EXPECT_THAT(outcomes(), SizeIs(4));
}

TEST_F(PytestHabits, StrictMarksAndWarningsFailAndMaxfailCountsThem) {
  const std::vector<std::pair<std::string, std::string>> lasts = {{"-q", "passed"},
                                                                  {"--maxfail=2", "not_run"}};
  for (const auto& [option, last] : lasts) {
    EXPECT_EQ(pytest({"failing.py", option}, {"-n2"}), 1);
    EXPECT_THAT(outcomes(), ElementsAre(Pair(_, "failed"), Pair(_, "failed"), Pair(_, last)));
    EXPECT_THAT(entry("failing.py::test_b_warns").blamed, ElementsAre(0, 1));
  }
  EXPECT_EQ(pytest({"failing.py", "-x"}, {"-n1"}), 1);
  EXPECT_THAT(outcomes(), ElementsAre(Pair(_, "failed"), Pair(_, "not_run"), Pair(_, "not_run")));
}

TEST_F(PytestHabits, NeitherARetryNorAnXfailClearsAModulesFailedTearDown) {
  write("wide.py",
        "import pytest\n@pytest.fixture(scope='module')\ndef wide():\n  yield\n  assert 0, 'the "
        "real cause'\n"
        "def test_one(wide): pass\n@pytest.mark.xfail\ndef test_two(): assert 0\n");
  for (const char* option : {"--retries=1", "--rerun-failed"}) {
    EXPECT_EQ(pytest({"wide.py"}, {"-n1", option}), 1);
    EXPECT_THAT(entry("wide.py.TearDownTestSuite()").message, HasSubstr("the real cause"));
  }
}

TEST_F(PytestHabits, NorDoTheyClearATearDownForTheNextParameter) {
  const std::string tear_down =
      "def wide(request):\n  yield\n  assert request.param != 'a', 'the real cause'\n";
  const std::string direct = "@pytest.mark.parametrize('wide', ['a', 'b'], indirect=True";
  const Words fixtures = {"@pytest.fixture(scope='module', params='ab')\n" + tear_down,
                          "@pytest.fixture(scope='session')\n" + tear_down + direct + ")\n",
                          "@pytest.fixture\n" + tear_down + direct + ", scope='module')\n"};
  for (const std::string& fixture : fixtures) {
    for (const char* mark : {"", "@pytest.mark.xfail\n"}) {
      SCOPED_TRACE(fixture + mark);
      write("wide.py", "import pytest\n" + fixture + mark + "def test_it(wide): pass\n");
      EXPECT_EQ(pytest({"wide.py"}, {"-n2", "--retries=1"}), 1);
      EXPECT_THAT(entry("wide.py.TearDownTestSuite()").message, HasSubstr("the real cause"));
      EXPECT_EQ(entry("wide.py::test_it[b]").outcome, "passed");
    }
  }
}

TEST_F(PytestHabits, NorOneThatFallsWithinATest) {
  write("wide.py", R"(import os, pytest
@pytest.fixture(scope=os.environ["SCOPE"])
def wide(request):
    yield
    assert not hasattr(request, "param"), "the real cause"
excuse = pytest.mark.xfail("XFAIL" in os.environ, reason="")
@excuse
@pytest.mark.parametrize("wide", "a", indirect=True)
def test_one(wide): pass
@excuse
def test_two(request): request.getfixturevalue("wide")
)");
  for (const char* excuse : {"RETRY", "XFAIL"}) {
    env[excuse] = "1";
    for (const char* scope : {"module", "class"}) {
      for (const char* ranks : {"-n1", "-n2"}) {
        SCOPED_TRACE(std::string(excuse) + scope + ranks);
        env["SCOPE"] = scope;
        EXPECT_EQ(pytest({"wide.py"}, {ranks, "--retries=1"}), 1);
        EXPECT_THAT(entries(),
                    Contains(AllOf(Field(&Entry::name, "wide.py.TearDownTestSuite()"),
                                   Field(&Entry::message, HasSubstr("the real cause")))));
      }
    }
  }
}

TEST_F(PytestHabits, ASkippedTestsParameterTearsNothingDown) {
  for (const std::string mark :
       {"skip", "skipif(True, reason='')", "skipif('1')", "xfail(run=0)"}) {
    write("wide.py", R"(import pytest
@pytest.fixture(scope="module")
def store(): return []
def of(kind): return pytest.mark.parametrize("store", [kind], indirect=True)
@of("a")
def test_save(store): store.append(1)
@pytest.mark.)" + mark + R"(
@of("b")
def test_other(store): pass
@of("a")
def test_load(store): assert store
)");
    EXPECT_EQ(pytest({"wide.py"}, {"-n1"}), 0) << mark;
  }
}

TEST_F(PytestHabits, AFixtureIsSetUpOnceForEachParameter) {
  write("wide.py", R"(import pytest
def tell(text): print(text, end=" ", file=open("told", "a"), flush=True)
@pytest.fixture(scope="session")
def base(): tell("+base"); yield; tell("-base")
@pytest.fixture(scope="module", params="ab")
def wide(base, request): tell("+" + request.param); yield; tell("-" + request.param)
@pytest.fixture(scope="module")
def user(wide): tell("+user"); yield; tell("-user")
def test_one(user): tell(1)
def test_two(wide): tell(2)
)");
  EXPECT_EQ(pytest({"wide.py"}, {"-n1"}), 0);
  EXPECT_EQ(contents(dir / "told"), "+base +a +user 1 2 -user -a +b +user 1 2 -user -b -base ");
}

TEST_F(PytestHabits, AnExpectedFailureExcusesPeersThatWaitButNotOneThatHangs) {
  write("known.py",
        "import time, pytest\npytestmark = pytest.mark.xfail\n"
        "def test_hangs(world):\n  assert world.rank > 0\n  time.sleep(100)\n"
        "def test_waits(world):\n  assert world.rank > 0\n  world.barrier()\n");
  EXPECT_EQ(pytest({"known.py"}, {"-n2", "--needs=timeout=2"}), 1);
  EXPECT_THAT(outcomes(), ElementsAre(Pair(_, "timed_out"), Pair(_, "skipped")));
  EXPECT_THAT(entry("known.py::test_hangs").blamed, ElementsAre(1));
}

TEST_F(PytestHabits, WhatCannotWorkIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"--numprocesses=2", "pytest-xdist"},
      {"--setup-only", "--setup-only"},
      {"--no-such-option", "--no-such-option"},
      {"absent.py", "absent.py"}};
  for (const auto& [argument, words] : refusals) {
    EXPECT_EQ(pytest({"failing.py", argument}, {"-n1"}), 2);
    EXPECT_THAT(said, HasSubstr(words));
  }
  write("typo.py", "import pytest\n@pytest.mark.muster(nvlnk=True)\ndef test_it(): pass\n");
  EXPECT_EQ(pytest({"typo.py"}, {"-n1"}), 2);
  EXPECT_THAT(said, ContainsRegex("typo.py:2: .*nvlnk"));
  EXPECT_EQ(pytest({}, {"--python=no-such-python"}), 2);
}

TEST_F(PytestHabits, AFileMayHoldBothADoctestAndATest) {
  write("test_both.py", "'''\n>>> 1\n1\n'''\ndef test_it(): pass\n");
  EXPECT_EQ(pytest({"--doctest-modules", "test_both.py"}, {"-n1"}), 0);
  EXPECT_THAT(said, HasSubstr("2 tests: 2 passed"));
}

TEST_F(PytestHabits, UnderExecAFailureAndAnErrorInTearDownAreOneTest) {
  write("twice.py",
        "import os, pytest\nBAD = os.environ['RANK'] == '1'\n@pytest.fixture\ndef f():\n  yield\n  "
        "assert not BAD, 'second'\n"
        "def test_it(f):\n  assert not BAD, 'first'\n");
  EXPECT_EQ(
      muster("exec", {"-o", out, "--", python, "-m", "pytest", "twice.py", "--junitxml={junit}"}),
      1);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::message, ContainsRegex("first.*second"))));
}

}  // namespace
}  // namespace muster::testing_support
