// --shake for pytest suites, on the stand-in driver.

#include "tests/shake/shake.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class ShakePytest : public Shake {
 protected:
  void SetUp() override {
    if (const std::string why = why_no_pytest(); !why.empty()) GTEST_SKIP() << why;
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1";
    write("streams.py", R"(import ctypes, os, pytest
cuda = ctypes.CDLL("libcuda.so.1")

def fill(count, forgets_the_last=False):
    memory, streams = ctypes.c_void_p(), [ctypes.c_void_p() for _ in range(count)]
    cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(4))
    is_right = True
    for stream in streams:
        ctypes.memset(memory, 0, 4)
        cuda.cuStreamCreate(ctypes.byref(stream))
        cuda.cuMemsetD8Async(memory, 7, ctypes.c_size_t(4), stream)
        if not (forgets_the_last and stream is streams[-1]):
            cuda.cuStreamSynchronize(stream)
        is_right &= ctypes.string_at(memory, 1) == b"\7"
    return is_right
)");
  }

  int shake(const std::string& option = "--shake") {
    return muster("pytest", {"--python", python_for_tests(), "-n1", option, "-o", out});
  }
};

TEST_F(ShakePytest, WithoutThePreloadedLibraryATestPassesUnshaken) {
  write("test_sound.py", "import streams\ndef test_fill(): assert streams.fill(1)\n");
  ASSERT_EQ(muster("pytest", {"--python", python_for_tests(), "-n1", "--shake", "--wrap",
                              "env -u LD_PRELOAD", "-o", out}),
            0);
  EXPECT_THAT(said, HasSubstr("nothing could be shaken"));
}

TEST_F(ShakePytest, AFailureHasItsLineOfPython) {
  write("test_lucky.py", R"(import ctypes, pytest
cuda = ctypes.CDLL("libcuda.so.1")

@pytest.mark.parametrize("waits", [False, True])
def test_reads(waits):
    memory, stream = ctypes.c_void_p(), ctypes.c_void_p()
    cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(4))
    cuda.cuStreamCreate(ctypes.byref(stream))
    ctypes.memset(memory, 0, 4)
    cuda.cuMemsetD8Async(memory, 7, ctypes.c_size_t(4), stream)
    if waits:
        cuda.cuStreamSynchronize(stream)
    assert ctypes.string_at(memory, 1) == b"\7"
)");
  ASSERT_EQ(shake(), 1);
  EXPECT_THAT(entry("test_lucky.py::test_reads[False]").message,
              HasSubstr("a memset on stream 1, launched at test_lucky.py:10"));
  EXPECT_THAT(listed("test_lucky.py::test_reads[True]", "tried"), Contains("stream 1"));
}

TEST_F(ShakePytest, AFailureThatNeedsEarlierTestsIsClearedBesideAMendedImport) {
  write("test_a.py", R"(from streams import *
has_run = []

def test_first(): has_run.append(1)
def test_second(): assert has_run and fill(1, "MENDED" not in os.environ)
)");
  write("test_b.py", "import no_such_one\n");
  ASSERT_EQ(shake("--shake-only=streams"), 1);
  ASSERT_EQ(entry("test_a.py::test_second").outcome, "failed");
  write("test_b.py", "def test_third(): pass\n");
  env["MENDED"] = "1";
  EXPECT_EQ(shake("--rerun-failed"), 0);
}

TEST_F(ShakePytest, EveryVariationHasTheRunsSeed) {
  write("test_it.py", R"(import muster
from streams import *

def test_seeded():
    assert fill(2)
    assert muster.seed() == 811
)");
  env["MUSTER_FLAGS"] = "--seed=811";
  ASSERT_EQ(shake(), 0);
  EXPECT_THAT(listed("test_it.py::test_seeded", "tried"), SizeIs(3 + 2));
}

TEST_F(ShakePytest, TestsShareProcessesHoweverManyVariationsEachHas) {
  write("test_streams.py", R"(from streams import *

@pytest.fixture(scope="class")
def used():
    uses = []
    yield uses
    assert uses == [True]

class TestFew:
    def test_one(self, used):
        used.append(fill(1))

@pytest.mark.parametrize("count", [2, 4, 3])
def test_many(count):
    assert fill(count, count == 4 and "BUG" in os.environ)
)");
  ASSERT_EQ(shake(), 0);
  // As they are, for memory, and for the delays.
  EXPECT_THAT(log(0), Not(ContainsRegex("(==== muster starts.*){4}")));
  EXPECT_THAT(listed("test_streams.py::TestFew::test_one", "tried"), SizeIs(3 + 1));
  EXPECT_THAT(listed("test_streams.py::test_many[4]", "tried"), SizeIs(3 + 4));

  env["BUG"] = "1";
  ASSERT_EQ(shake(), 1);
  EXPECT_THAT(entry("test_streams.py::test_many[4]").message, HasSubstr("a memset on stream 4"));
  EXPECT_THAT(said, HasSubstr("4 tests: 3 passed, 1 failed; 4 shaken"));
}

TEST_F(ShakePytest, ATestsLastStreamIsLateWhenAFixturesSetUpFallsToIt) {
  write("test_it.py", R"(from streams import *

@pytest.fixture(scope="module", autouse=True)
def weights():
    assert fill(1)

@pytest.mark.parametrize("count", [1, 3])
def test_it(count):
    assert fill(count, count == 3)
)");
  ASSERT_EQ(shake("--shake-only=streams"), 1);
  EXPECT_THAT(entry("test_it.py::test_it[3]").message, HasSubstr("a memset on stream 4"));
}

TEST_F(ShakePytest, EachVariationReachesTheSetUpAndTearDownOfTheOnlyModule) {
  write("test_it.py", R"(from streams import *

@pytest.fixture(scope="module")
def results():
    found = {"early": fill(1, os.environ["BUG"] == "early")}
    yield found
    assert all(found.values())

def test_it(results):
    results["late"] = fill(1, os.environ["BUG"] == "late")
    assert fill(1)
)");
  for (const auto& [bug, stream] : {std::pair("early", "1"), std::pair("late", "2")}) {
    env["BUG"] = bug;
    ASSERT_EQ(shake("--shake-only=streams"), 1);
    EXPECT_THAT(entry("test_it.py::test_it").message,
                HasSubstr(std::string("a memset on stream ") + stream));
  }
}

TEST_F(ShakePytest, ARaceThatAParametersTearDownChecksFailsItsOwnTestDespiteRetries) {
  write("test_it.py", R"(from streams import *

@pytest.fixture(scope=os.environ["SCOPE"], params="ab")
def results(request):
    found = {"has a bug": request.param == os.environ["BUG"]}
    yield found
    assert found["is right"]

def test_it(results):
    results["is right"] = fill(2, results["has a bug"])
)");
  env["MUSTER_FLAGS"] = "--retries=1";
  for (const auto& [scope, bug, other] :
       {std::tuple("module", "a", "b"), std::tuple("session", "b", "a")}) {
    env["SCOPE"] = scope;
    env["BUG"] = bug;
    ASSERT_EQ(shake("--shake-only=streams"), 1);
    const auto test = [](const std::string& id) { return "test_it.py::test_it[" + id + "]"; };
    EXPECT_THAT(entry(test(bug)).message, HasSubstr("a memset on stream 2"));
    EXPECT_EQ(entry(test(other)).outcome, "passed");
  }
}

TEST_F(ShakePytest, ALaterTestThatFailsAsExpectedDoesNotHideATearDownsFinding) {
  write("test_it.py", R"(from streams import *

@pytest.fixture(scope="module")
def results():
    found = []
    yield found
    assert all(found)

def test_bug(results):
    results.append(fill(1, True))

@pytest.mark.xfail
def test_known(results):
    assert fill(1, True)

def test_counts(results):
    before = cuda.standin_launches()
    assert fill(1) and cuda.standin_launches() == before
)");
  ASSERT_EQ(shake("--shake-only=streams"), 1);
  EXPECT_THAT(entry("test_it.py::test_bug").message, HasSubstr("a memset on stream 1"));
  EXPECT_THAT(said, HasSubstr("3 tests: 2 passed, 1 failed"));
}

TEST_F(ShakePytest, ATearDownThatNeedsTheLaterTestsIsNoFindingAndHidesNone) {
  write("test_it.py", R"(from streams import *

@pytest.fixture(scope="module")
def opened():
    handles = []
    yield handles
    assert not handles

class TestFirst:
    @pytest.fixture(scope="class")
    def results(self):
        found = []
        yield found
        assert all(found)

    def test_open(self, opened, results):
        opened.append(1)
        assert fill(1, os.environ.get("BUG") == "body")
        results.append(fill(1, os.environ.get("BUG") == "tear-down"))

def test_close(opened):
    opened.pop()
)");
  ASSERT_EQ(shake("--shake-only=streams"), 0);
  const std::string name = "test_it.py::TestFirst::test_open";
  EXPECT_THAT(listed(name, "tried"), ElementsAre("stream 1", "stream 2"));
  EXPECT_THAT(listed(name, "left_out"), ElementsAre(HasSubstr("without the other tests")));
  for (const auto& [bug, stream] : {std::pair("body", "1"), std::pair("tear-down", "2")}) {
    env["BUG"] = bug;
    ASSERT_EQ(shake("--shake-only=streams"), 1);
    EXPECT_THAT(entry(name).message, HasSubstr(std::string("a memset on stream ") + stream));
  }
}

}  // namespace
}  // namespace muster::testing_support
