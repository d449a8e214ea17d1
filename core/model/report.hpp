#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/model/axes.hpp"
#include "core/model/history.hpp"
#include "core/model/machine.hpp"
#include "core/model/measurement.hpp"
#include "core/model/outcome.hpp"
#include "core/model/shake.hpp"

namespace muster {

using Seconds = std::chrono::duration<double>;
using Properties = std::vector<std::pair<std::string, std::string>>;

struct CaseId {
  std::string binary;  ///< its file name; empty for other tools' JUnit
  std::string name;    ///< GoogleTest's full name, or classname.name
  int world_size = 0;  ///< 0 in a file that does not state it: the number of files decides
  int repeat = 0;
  auto operator<=>(const CaseId&) const = default;
};

/// What all ranks know alike about a case.
struct CaseInfo {
  CaseId id;
  std::string suite;  ///< JUnit's classname: `id.name` starts with it and a dot, unless it is empty
  bool sized = false;  ///< it declared `ranks(...)`, so JUnit calls it Name@4
  std::string file;
  int line = 0;
  std::string rerun;                  ///< a shell command that repeats it, where one is known
  std::optional<std::uint64_t> seed;  ///< known in a run and its journal, not in JUnit files
  bool outside_tests = false;         ///< a set-up, an exit or a gap. Known where the seed is
  std::string quarantined_until;      ///< as 2026-01-31; empty unless it is quarantined
  std::int64_t passed_repeats = 0;    ///< under --stress: further passes, which have no entries
  // These are known where the seed is.
  std::vector<Axis> axes;
  std::vector<std::string> baseline_left_out;  ///< measurements at points that it does not sweep
  std::string commit;                          ///< of its run, if it measured
  bool operator==(const CaseInfo&) const = default;
};

/// One thing to tell about one rank. It never names that rank, so that equal notes from several
/// ranks can be shown once. With a file it is an assertion's or a skip's message. Without one, its
/// first line follows "rank 2" or "ranks 0, 1", as in "killed by SIGSEGV" or "stack:". Any bytes.
struct Note {
  std::string file;
  int line = 0;
  std::string text;
  auto operator<=>(const Note&) const = default;
};

/// One rank's share of a case.
struct RankResult {
  Outcome outcome = Outcome::not_run;
  /// Not at fault: it could not finish because of another rank. `outcome` is then the case's.
  bool held_up = false;
  /// With `skipped`: the test is disabled. With `not_run`: left out by --gtest_fail_fast.
  bool excused = false;
  /// About the case as a whole and equal on every rank that has it: the reason for a skip by the
  /// plan, or who waits for whom.
  std::string cause;
  std::vector<Note> notes;
  Seconds duration{};
  Properties properties;
  /// This rank's results in the attempts before the last, oldest first. It may have passed in them.
  std::vector<RankResult> earlier;
  /// On rank 0 alone, for all ranks.
  std::vector<MeasurementRecord> measurements;
  std::string host;                    ///< the node that it ran on; empty without a launcher
  std::vector<shake::Record> shaking;  ///< under --shake, one on rank 0
  /// The preloaded library has failed a command, which its JUnit file cannot know. It is not
  /// stored.
  bool has_preload_failure = false;
  bool operator==(const RankResult&) const = default;
};

/// The options that change outcomes or the verdict once the ranks' results are in.
struct Policy {
  bool fail_on_skip = false;
  std::vector<std::string> allow_skip;  ///< GoogleTest filters
  bool allow_partial_skips = false;
  bool fail_on_flaky = false;
  std::string binary;  ///< that it is for, if it is the policy of one of muster.toml's suites
  bool operator==(const Policy&) const = default;
};

struct RankCase {
  CaseInfo info;
  RankResult result;
  bool operator==(const RankCase&) const = default;
};

/// What one rank's JUnit file holds.
struct RankReport {
  std::string origin;             ///< the file, for messages
  std::optional<int> rank;        ///< where stated
  std::optional<int> rank_count;  ///< how many such files the run wrote, where stated
  std::optional<int> named_rank;  ///< where the file's name gives it
  std::string unreadable;         ///< why the file could not be read; empty if it could
  Policy policy;                  ///< the run's, where stated
  std::vector<RankCase> cases;
  std::map<std::string, Properties> suite_properties;  ///< of other tools' suites, by name
  std::vector<Policy> binary_policies;
};

struct CaseResult {
  CaseInfo info;
  Outcome outcome = Outcome::not_run;
  std::vector<int> blamed_ranks;
  /// As in RankResult. True only if it is true of every rank.
  bool excused = false;
  /// The ranks' cause, or what the merge found: who skipped alone, who lacks the case.
  std::string cause;
  Seconds duration{};  ///< the slowest rank's
  /// By rank; empty where a rank lacks the case. Shorter than the world where the plan skipped a
  /// size above --ranks.
  std::vector<std::optional<RankResult>> ranks;
  bool operator==(const CaseResult&) const = default;

  const std::vector<MeasurementRecord>& measurements() const {
    static const std::vector<MeasurementRecord> none;
    return ranks.empty() || !ranks.front() ? none : ranks.front()->measurements;
  }
  const shake::Record* shaking() const {
    return ranks.empty() || !ranks[0] || ranks[0]->shaking.empty() ? nullptr
                                                                   : ranks[0]->shaking.data();
  }
};

inline constexpr int most_shards = 1 << 16;

/// One of the parts into which GTEST_TOTAL_SHARDS divides a selection of tests.
struct Shard {
  int index = 0;
  int count = 1;
  std::string selection;  ///< a digest, which all shards of one selection have alike
};

/// What is needed to tell where a result came from. A merge of files fills in what it knows.
struct Manifest {
  std::string muster_version;
  std::vector<std::string> command;
  std::string directory;  ///< the working directory
  std::string commit;     ///< of the git checkout around that directory, if any
  std::string host;
  std::string started;  ///< UTC, as 2026-01-31T12:00:00Z
  int ranks = 0;
  bool shared_gpus = false;  ///< more ranks than GPUs
  std::optional<std::uint64_t> seed;
  std::optional<int> shuffle_seed;
  std::optional<Machine> machine;
  Properties versions;   ///< of other software, by name
  std::string launcher;  ///< as --launcher named it; empty if muster started the ranks itself
  std::optional<Shard> shard;
  std::string entry;          ///< under ctest
  std::string rerun_of;       ///< with --rerun-failed: the earlier run's folder
  int failures_left_out = 0;  ///< of that run, which this one's selection lacks
  /// A digest that runs of the same programs with the same options share, and their order.
  std::string series;
  std::int64_t started_nanoseconds = 0;
  std::int64_t committed = 0;  ///< the time of `commit`, in seconds since 1970; 0 if unknown
  std::string against;         ///< the old build, as --against named it
  /// The binaries that had --against or --baseline, here or in the runs whose failures it carries.
  std::vector<std::string> gated;
};

struct Report {
  Verdict verdict = Verdict::empty;
  std::vector<CaseResult> cases;
  /// Reasons for the verdict that no outcome shows: a forbidden skip, a signal, a full disk.
  std::vector<std::string> problems;
  /// What the verdict expected besides the cases. Whatever of it was lacking is a case too.
  std::vector<std::string> expected;
  /// The folders of the runs that `muster report` made it from, unless it lies in that of its run.
  std::vector<std::string> runs;
  Seconds duration{};
  Manifest manifest;
  std::map<std::string, std::vector<Properties>> suite_properties;  ///< by name, then by rank
  History history;
};

}  // namespace muster
