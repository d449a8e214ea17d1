#include "tests/campaign/routes/routes.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/campaign/routes/ctest.hpp"

namespace muster::campaign {
namespace {

namespace fs = std::filesystem;

Variables shard_variables(int index, int count) {
  return {{"GTEST_SHARD_INDEX", std::to_string(index)},
          {"GTEST_TOTAL_SHARDS", std::to_string(count)}};
}

/// GoogleTest writes its file before the process exits, and leaves out what fails around a suite.
/// A failed set-up shows as skips, which tell of it only if some other rank ran the tests.
/// After a skip in set-up, GoogleTest 1.12 runs the tests, and writes what a pass would.
bool escapes_googletest_file(const Fault& fault, int world_size) {
  const bool is_survived = fault.kind == Kind::assertion || fault.kind == Kind::expectation ||
                           fault.kind == Kind::exception;
  switch (fault.point) {
    case Point::suite_set_up:
      return fault.kind == Kind::skip || (is_survived && std::ssize(fault.ranks) == world_size);
    case Point::suite_tear_down:
      return is_survived;
    default:
      return fault.point == Point::exit;
  }
}

/// Each route returns false, and does nothing, if it does not suit the scenario.
class Router {
 public:
  Router(Workspace& workspace, Random& random)
      : workspace_(workspace),
        random_(random),
        blind_spots_(workspace.setup().blind_spots),
        root_(workspace.folder() / "runs") {}

  const RouteResult& result() const { return result_; }

  bool ctest_alone() {
    result_.green = call_ctest(draw_ctest_form(random_), root_, {}) == 0;
    return true;
  }

  /// ctest's own exit code would hide whatever the report misses. Nothing but that exit code tells
  /// of an entry whose folder is gone, since `ctest -R` leaves the same.
  bool ctest_and_report() {
    call_ctest(draw_ctest_form(random_), root_, {});
    return report(root_, {entry_folders(root_), blind_spots_}, false);
  }

  bool ctest_in_shards() {
    constexpr int count = 2;
    const CtestForm form = draw_ctest_form(random_);
    RunFolders runs{.may_lose_a_folder = true};
    for (int index = 0; index < count; ++index) {
      const fs::path job = root_ / ("job-" + std::to_string(index));
      call_ctest(form, job, shard_variables(index, count));
      for (const fs::path& run : entry_folders(job)) runs.folders.push_back(run);
    }
    return report(root_, runs, true);
  }

  bool shards() {
    const int count = 2 + random_.below(3);
    for (int index = 0; index < count; ++index) {
      workspace_.run_subject(root_ / ("shard-" + std::to_string(index)),
                             shard_variables(index, count));
    }
    return report(root_, {children_of(root_), true}, true);
  }

  bool report_of_one_run() {
    result_.ran_tests = false;
    const fs::path run = workspace_.folder() / direct_folder;
    return report(run.parent_path(), {{run}, true}, false);
  }

  bool merge_of_own_files() {
    result_.ran_tests = false;
    Paths files = children_of(workspace_.folder() / direct_folder / "ranks");
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".xml"; });
    return merge({files, true}, random_.one_in(2));
  }

  /// The ranks' exit codes are ignored, as they would hide whatever the merge misses. These files
  /// state no rank, so a copy under another rank's name is as good as that rank's own.
  bool merge_of_googletest_files() {
    const Scenario& scenario = workspace_.scenario();
    const bool escapes = std::any_of(
        scenario.faults.begin(), scenario.faults.end(),
        [&](const Fault& fault) { return escapes_googletest_file(fault, scenario.world_size); });
    if (!scenario.plain || (escapes && !blind_spots_)) return false;
    fs::create_directory(root_);
    for (int rank = 0; rank < scenario.world_size; ++rank) {
      const fs::path file = root_ / ("rank-" + std::to_string(rank) + ".xml");
      workspace_.call(
          {workspace_.subject(), "--gtest_output=xml:" + file.string()},
          {{"RANK", std::to_string(rank)}, {"WORLD_SIZE", std::to_string(scenario.world_size)}});
    }
    return merge({children_of(root_), blind_spots_}, true);
  }

 private:
  int call_ctest(const CtestForm& form, const fs::path& output_root, const Variables& variables) {
    const CtestResult ctest = run_ctest(workspace_, form, output_root, variables);
    result_.refused_late_test = result_.refused_late_test || ctest.refused_late_test;
    return ctest.exit_code;
  }

  bool draws_damage() { return !random_.one_in(4); }

  bool report(const fs::path& root, const RunFolders& runs, bool sharded) {
    if (runs.folders.empty()) throw std::runtime_error("no run left a folder");
    if (draws_damage()) result_.damage = damage_runs(runs, random_);
    // As a shell expands root/*. To name a single shard's folder is to ask for that shard alone.
    Paths operands = children_of(root);
    const bool names_one_shard = sharded && operands.size() == 1 && !blind_spots_;
    if (random_.one_in(2) || operands.empty() || names_one_shard) operands = {root};
    return give_verdict({"report"}, operands);
  }

  bool merge(RankFiles ranks, bool gives_count) {
    if (draws_damage()) result_.damage = damage_rank_files(ranks, random_);
    Words words = {"merge"};
    if (gives_count) words.push_back("--ranks=" + std::to_string(workspace_.scenario().world_size));
    return give_verdict(words, ranks.files);
  }

  bool give_verdict(Words words, Paths operands) {
    workspace_.note("damage: " + result_.damage.name + " " + result_.damage.target.string());
    random_.shuffle(operands);
    words.insert(words.begin(), workspace_.setup().runner);
    words.push_back("--output=verdict");
    words.insert(words.end(), operands.begin(), operands.end());
    const int code = workspace_.call(words);
    constexpr int after_a_signal = 128;
    if (code > after_a_signal) throw std::runtime_error("muster " + words[1] + " crashed");
    result_.green = is_green(code);
    return true;
  }

  Workspace& workspace_;
  Random& random_;
  bool blind_spots_;
  fs::path root_;
  RouteResult result_;
};

struct Route {
  const char* name;
  bool (Router::*take)();
  int weight;
};

constexpr auto routes = std::to_array<Route>({
    {"ctest", &Router::ctest_alone, 3},
    {"ctest, report", &Router::ctest_and_report, 3},
    {"ctest in shards, report", &Router::ctest_in_shards, 1},
    {"shards, report", &Router::shards, 5},
    {"one run, report", &Router::report_of_one_run, 2},
    {"muster's rank files, merge", &Router::merge_of_own_files, 3},
    {"GoogleTest's rank files, merge", &Router::merge_of_googletest_files, 6},
});

}  // namespace

RouteResult take_route(Workspace& workspace, Random& random) {
  constexpr int heaviest = 6;
  Router router(workspace, random);
  for (;;) {
    const Route route = random.pick(routes);
    if (random.below(heaviest) >= route.weight || !(router.*route.take)()) continue;
    RouteResult result = router.result();
    result.route = route.name;
    return result;
  }
}

}  // namespace muster::campaign
