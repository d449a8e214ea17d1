#pragma once

// One run of the campaign. The driver and every rank of the subject draw it from the same seed.

#include <cstdint>
#include <string>
#include <vector>

namespace muster::campaign {

inline constexpr const char* seed_variable = "CAMPAIGN_SEED";
/// The file in which the ranks record what they really did, as lines of "fired|ran subject rank".
inline constexpr const char* record_variable = "CAMPAIGN_RECORD";
/// If it is set, the seed stands for a small scenario.
inline constexpr const char* small_variable = "CAMPAIGN_SMALL";
/// Its value is a Build, as a number.
inline constexpr const char* build_variable = "CAMPAIGN_BUILD";
/// Names the file without which the late tests do not exist.
inline constexpr const char* late_variable = "CAMPAIGN_LATE_FILE";

/// In the order in which a rank passes them.
enum class Point {
  start_up,
  environment_set_up,
  suite_set_up,
  constructor,
  set_up,
  before_collectives,
  between_collectives,
  after_collectives,
  tear_down,
  destructor,
  suite_tear_down,
  environment_tear_down,
  exit,
};

enum class Kind {
  signal,
  exit,
  stack_overflow,
  closed_descriptors,
  stop,
  hang,
  assertion,
  expectation,
  exception,
  skip,
  missed_collective,
  extra_collective,
  different_collective,
  unregistered,
  unlisted,
  daemon,
  forked_child,
  changed_directory,
  closed_output,
  bad_bytes,
  flood,
};

const char* name_of(Point point);
const char* name_of(Kind kind);

/// Of the subject. `mpi` is plain too, and its collectives are MPI's.
enum class Build { linked, plain, mpi, pytest };

struct Fault {
  std::string subject;  ///< a test's full name, a suite's name, or `whole_program`
  Point point = Point::start_up;
  Kind kind = Kind::signal;
  std::vector<int> ranks;  ///< ascending
  int detail = 0;          ///< picks the signal, the exit code and the like
};

inline constexpr const char* whole_program = "program";

struct Test {
  std::string suite;
  std::string name;
  double limit = 0;   ///< seconds
  bool late = false;  ///< exists only in a world of several ranks, and once a file is there
  std::string full_name() const { return suite + "." + name; }
};

struct Scenario {
  int world_size = 0;
  double limit = 0;  ///< seconds, for each step that is not a test
  std::vector<Test> tests;
  std::vector<Fault> faults;  ///< in the order of the run; at most one for each subject
  bool plain = false;         ///< for the subject that does not link muster
};

Scenario draw_scenario(std::uint64_t seed, Build build = Build::linked);

/// Cheap enough to run several times over: 3 to 5 tests on 2 to 4 ranks, and nothing hangs. It
/// has one fault or none, since a second fault would keep a verdict red that had lost the first.
Scenario draw_small_scenario(std::uint64_t seed);

}  // namespace muster::campaign
