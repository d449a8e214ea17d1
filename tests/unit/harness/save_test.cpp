#include "harness/gate/save.hpp"

#include <gmock/gmock.h>

#include <future>

#include "harness/gate/baseline_file.hpp"
#include "tests/support/process.hpp"

namespace muster::save_test {
namespace {

using namespace testing;

BaselineKey key_of(const std::string& test, const std::string& binary = "kernels",
                   const std::string& processor = "") {
  return {test, 1, "H100", false, binary, processor};
}

class Saving : public Test {
 protected:
  void save(const std::vector<BaselineKey>& keys, const std::vector<BaselineKey>& stale = {}) {
    Baseline measured;
    for (const BaselineKey& key : keys) measured[key]["time"] = {{1}};
    save_baseline(path, measured, stale);
  }

  testing_support::Scratch scratch;
  const std::string path = scratch.path() / "new folder" / "base.json";
};

TEST_F(Saving, ReplacesAnEntryOfFormatOneAndDropsTheStale) {
  save({key_of("S.ran", ""), key_of("S.idle", ""), key_of("S.gone"), key_of("S.ran", "others")});
  save({key_of("S.ran")}, {key_of("S.gone")});
  EXPECT_THAT(read_baseline(path),
              UnorderedElementsAre(Key(key_of("S.ran")), Key(key_of("S.idle", "")),
                                   Key(key_of("S.ran", "others"))));
}

TEST_F(Saving, KeepsTheHostTimesOfOtherProcessors) {
  const BaselineKey on_xeon = key_of("S.a", "kernels", "Xeon");
  const BaselineKey on_epyc = key_of("S.a", "kernels", "Epyc");
  save({key_of("S.a"), on_xeon});
  save({key_of("S.a"), on_epyc});
  EXPECT_THAT(read_baseline(path),
              UnorderedElementsAre(Key(key_of("S.a")), Key(on_xeon), Key(on_epyc)));
}

// Several saves each, so that savers also arrive just after another has replaced the file.
TEST_F(Saving, SideBySideLosesNothing) {
  constexpr int savers = 8;
  constexpr int saves_each = 6;
  std::vector<std::future<void>> running;
  running.reserve(savers);
  for (int saver = 0; saver < savers; ++saver) {
    running.push_back(std::async(std::launch::async, [this, saver] {
      for (int i = 0; i < saves_each; ++i)
        save({key_of("S." + std::to_string(saver * saves_each + i))});
    }));
  }
  for (std::future<void>& one : running) one.get();
  EXPECT_EQ(std::ssize(read_baseline(path)), savers * saves_each);
}

}  // namespace
}  // namespace muster::save_test
