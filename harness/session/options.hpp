#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/cluster/launcher_options.hpp"
#include "harness/plan/plan.hpp"
#include "harness/profile/options.hpp"
#include "harness/run/settings.hpp"
#include "harness/session/googletest_flags.hpp"

namespace muster {

/// What a suite of muster.toml has besides its options.
struct SuiteOrigin {
  std::string name;
  std::string place;                         ///< the file and line, for messages
  std::set<std::string> shared_names;        ///< file names that several suites' programs have
  std::vector<std::string> given_arguments;  ///< what follows -- on the command line
  bool is_narrowed = false;  ///< by a filter or label from outside, so it may well select nothing
  bool has_changed = false;  ///< since the file of the old checkout that --against names
};

/// All that MUSTER_FLAGS, the environment and the command line say, for any subcommand.
struct Options {
  std::vector<std::string> command;    ///< as it was given
  std::vector<std::string> operands;   ///< binaries, files or folders
  std::vector<std::string> arguments;  ///< what follows --
  std::vector<std::string> given;      ///< the options that were, by their long names
  GoogleTestFlags googletest;
  /// The first fault in the options. Reading goes on, to learn where this command's reports belong.
  std::optional<std::string> mistake;
  /// Of the one operand, where the subcommand decides it. Test binaries tell their own.
  std::optional<ProgramKind> kind;
  bool pytest = false;  ///< the operands are pytest's
  std::string python = "python3";
  std::optional<SuiteOrigin> suite;
  std::string directory;  ///< where the command was given, if the runner has left that folder

  std::optional<int> ranks;
  std::optional<int> entry_ranks;  ///< the largest world of a ctest entry
  std::string entry;               ///< its name
  std::string discovery;           ///< the file in which ctest's discovery left what it found
  bool relist = false;             ///< discovery must not let the entries trust its listing
  std::optional<int> merged_ranks;
  std::optional<std::vector<std::string>> valgrind;  ///< that the user started a binary under
  bool share_gpus = false;
  int require_gpus = 0;
  std::optional<std::string> topology;
  Seconds probe_timeout{300};
  Selection selection;
  LauncherOptions launcher;

  Settings settings;
  std::optional<std::uint64_t> seed;
  std::string debugger;
  bool in_process = false;
  std::optional<std::string> baseline;
  std::optional<std::string> save_baseline;
  int baseline_processes = 7;
  std::optional<std::string> against;
  bool only_old = false;  ///< the operand is a program of that build, from a changed call or suite
  std::vector<std::string> reaches;  ///< files of such calls, and of those that replace them
  std::string project;               ///< under ctest: the top of the sources
  std::optional<std::string> quarantine;
  std::optional<std::string> timings;
  bool rerun_failed = false;
  std::optional<std::string> config;
  std::optional<std::string> preset;
  std::optional<std::string> reduced_test;
  int tries = 1;
  ProfileOptions profile;
  AlignOptions align;

  std::optional<std::filesystem::path> output;
  std::optional<std::filesystem::path> output_file;
  std::filesystem::path output_root = "muster-results";
  bool strict_junit = false;
  bool latest = false;
  bool json = false;

  bool was_given(const std::string& flag) const {
    return std::find(given.begin(), given.end(), flag) != given.end();
  }
};

}  // namespace muster
