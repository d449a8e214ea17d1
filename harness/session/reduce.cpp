// `muster reduce`: tries a failure's rerun command with fewer tests and fewer ranks.

#include <algorithm>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/model/verdict.hpp"
#include "core/os/process.hpp"
#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/capture.hpp"
#include "harness/launch/shell_words.hpp"
#include "harness/plan/reduction.hpp"
#include "harness/results/earlier_run.hpp"
#include "harness/results/journal.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/files.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/text/folds.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view filter_flag = "--gtest_filter=";

void say(const std::string& line) {
  print(without_commands(printable(line, std::string::npos) + "\n"));
}

EarlierRun run_to_reduce(const Options& options) {
  if (options.operands.size() > 1) throw UsageError("usage: muster reduce [OPTIONS] [DIR]");
  const fs::path folder = options.operands.empty() ? options.output.value_or(options.output_root)
                                                   : fs::path(options.operands.front());
  if (std::error_code ignored; fs::exists(folder / journal_name, ignored))
    return read_earlier_run(folder);
  auto newest = newest_run(folder, [](const EarlierRun&) { return true; });
  if (!newest) throw UsageError("there is no run in " + folder.string());
  return std::move(*newest);
}

const CaseResult& failure_in(const EarlierRun& run, const std::optional<std::string>& test) {
  const Filter filter(test.value_or("*"));
  const CaseResult* excused = nullptr;
  for (const CaseResult& result : run.report.cases) {
    const std::string& name = result.info.id.name;
    if (!is_bad(result.outcome) || result.info.rerun.empty() ||
        !(name == test || filter.matches(name)))
      continue;
    if (is_failure(result)) return result;
    if (excused == nullptr) excused = &result;
  }
  if (excused != nullptr) return *excused;
  throw UsageError(run.folder.string() + " has no failure" + (test ? " of " + *test : "") +
                   " that a command could repeat");
}

/// The tests that began before the failure, in that order: in its own processes, or in any.
Words tests_before(const RunState& state, const CaseId& failure, bool in_its_group) {
  const std::vector<record::Began>& all = state.beginnings();
  const auto id_of = [&](const record::Began& one) {
    return state.info(one.attempt.case_index).id;
  };
  const auto own =
      std::find_if(all.begin(), all.end(), [&](const auto& one) { return id_of(one) == failure; });
  Words tests;
  std::set<std::string> seen = {failure.name};
  for (auto one = all.begin(); one != own; ++one) {
    const CaseId id = id_of(*one);
    if (id.binary != failure.binary || id.world_size != failure.world_size) continue;
    if (in_its_group && own != all.end() && one->group != own->group) continue;
    if (seen.insert(id.name).second) tests.push_back(id.name);
  }
  return tests;
}

/// Runs the failure's rerun command with other tests and ranks.
class Trials {
 public:
  Trials(const CaseResult& failure, int tries)
      : failure_(failure), words_(read_words(failure.info.rerun)), tries_(tries) {
    const auto end = std::find(words_.begin(), words_.end(), "--");
    ranks_at_ = std::find(words_.begin(), end, "--ranks") - words_.begin() + 1;
    if (ranks_at_ >= words_.size())
      throw UsageError("cannot use the rerun command " + failure.info.rerun);
    has_filter_ = ranks_at_ + 1 < words_.size() && words_[ranks_at_ + 1].starts_with(filter_flag);
    std::string name = fs::temp_directory_path() / "muster-reduce-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      throw MachineError("cannot make " + name + ": " + last_error());
    folder_ = name;
  }
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  ~Trials() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  bool selects_tests() const { return has_filter_; }
  int launches() const { return launches_; }

  Words command_for(const Words& earlier, int ranks) const {
    Words words = words_;
    words[ranks_at_] = std::to_string(ranks);
    if (!has_filter_) return words;
    Words tests = earlier;
    if (!failure_.info.outside_tests) tests.push_back(failure_.info.id.name);
    const bool any_disabled = std::any_of(tests.begin(), tests.end(), is_disabled);
    std::transform(tests.begin(), tests.end(), tests.begin(), pattern_for);
    words[ranks_at_ + 1] = std::string(filter_flag) + join(tests, ":");
    // With several jobs, the tests might go to different GPUs, and so to different processes.
    if (tests.size() > 1) insert(words, "--jobs=1");
    const std::string also_disabled = "--gtest_also_run_disabled_tests";
    if (any_disabled && std::count(words.begin(), words.end(), also_disabled) == 0)
      insert(words, also_disabled);
    return words;
  }

  bool fails(const Words& earlier, int ranks) {
    bool failed = false;
    for (int tried = 0; tried < tries_ && !failed; ++tried) failed = fails_once(earlier, ranks);
    say("  " + counted(ranks, "rank") +
        (has_filter_ ? ", " + counted(std::ssize(earlier),
                                      failure_.info.outside_tests ? "test" : "earlier test")
                     : "") +
        (failed ? ": fails" : ": does not"));
    return failed;
  }

 private:
  void insert(Words& words, const std::string& word) const {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(ranks_at_ + (has_filter_ ? 2 : 1)),
                 word);
  }

  bool fails_once(const Words& earlier, int ranks) {
    ++launches_;
    Words words = command_for(earlier, ranks);
    const fs::path runner = own_path();
    if (words.front() == "muster") words.front() = runner;
    if (has_filter_) {
      // Thousands of names would not fit into one argument.
      write_file(folder_ / "flags", words[ranks_at_ + 1] + "\n");
      words[ranks_at_ + 1] = "--gtest_flagfile=" + (folder_ / "flags").string();
    }
    const fs::path output = folder_ / "run";
    fs::remove_all(output);
    insert(words, "--output=" + output.string());
    Environment environment = inherited_environment();
    for (const char* name : {"MUSTER_FLAGS", "GITHUB_ACTIONS"}) environment.erase(name);
    environment["MUSTER_RUNNER"] = runner;
    const Captured ending = capture(words, environment, {});
    // A world that is too small for the other options is refused, which is no failure of the test.
    if (ending.exit && ending.exit->code == exit_usage && ranks < failure_.info.id.world_size)
      return false;
    if (!fs::exists(output / "result.json") || !ending.exit ||
        ending.exit->code == exit_code(Verdict::error))
      throw MachineError("the rerun command " + ending.describe({}));
    const std::vector<CaseResult> cases = read_earlier_run(output).report.cases;
    return std::any_of(cases.begin(), cases.end(), [&](const CaseResult& result) {
      return result.info.id.name == failure_.info.id.name && result.info.id.world_size == ranks &&
             symptom_of(result) == symptom_of(failure_);
    });
  }

  const CaseResult& failure_;
  Words words_;
  int tries_;
  std::size_t ranks_at_ = 0;  ///< the value of --ranks, which the filter follows
  bool has_filter_ = false;
  fs::path folder_;
  int launches_ = 0;
};

/// Nothing if the failure does not come back.
std::optional<Words> fewest_tests(const RunState& state, const CaseInfo& failure, Trials& trials) {
  const int ranks = failure.id.world_size;
  if (!failure.outside_tests && trials.fails({}, ranks)) return Words();
  std::size_t tried = 0;
  // A test in other processes may have left a file behind.
  for (const bool in_its_group : {true, false}) {
    const Words earlier = tests_before(state, failure.id, in_its_group);
    if (!trials.selects_tests() || std::exchange(tried, earlier.size()) == earlier.size()) continue;
    if (!trials.fails(earlier, ranks)) continue;
    return needed_tests(earlier, [&](const Words& tests) { return trials.fails(tests, ranks); });
  }
  return std::nullopt;
}

}  // namespace

int reduce_failure(const Options& options) {
  const EarlierRun run = run_to_reduce(options);
  const CaseResult& failure = failure_in(run, options.reduced_test);
  const CaseId& id = failure.info.id;
  say("reducing " + id.name + " of " + run.folder.string() + ", which " + symptom_of(failure));
  std::error_code error;
  const fs::path directory = run.report.manifest.directory;
  const bool is_elsewhere = !fs::equivalent(directory, ".", error);
  fs::current_path(directory, error);
  if (error)
    throw UsageError("cannot enter " + directory.string() + ", where it ran: " + error.message());

  Trials trials(failure, options.tries);
  const std::optional<Words> tests = fewest_tests(run.state, failure.info, trials);
  if (!tests) {
    say("it did not fail in that way again. If it fails only now and then, raise --tries");
    return exit_code(Verdict::failed);
  }
  // One by one, since a failure may need a world that is odd, or not a power of two.
  int ranks = 1;
  while (ranks < id.world_size && !trials.fails(*tests, ranks)) ++ranks;
  say("it fails on " + counted(ranks, "rank") +
      (tests->empty() ? ", with no other test" : ", after " + join(*tests, ", ")) + " (" +
      std::to_string(trials.launches()) + (trials.launches() == 1 ? " launch):" : " launches):"));
  say((is_elsewhere ? "cd " + shell_quote(directory.string()) + " && " : "") +
      shell_join(trials.command_for(*tests, ranks)));
  return 0;
}

}  // namespace muster
