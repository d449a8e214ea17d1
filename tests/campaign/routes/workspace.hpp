#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "tests/campaign/scenario.hpp"
#include "tests/support/process.hpp"

namespace muster::campaign {

using testing_support::Variables;
using testing_support::Words;

/// What all trials share.
struct Setup {
  std::filesystem::path runner;
  std::filesystem::path linked_subject;
  std::filesystem::path plain_subject;
  std::filesystem::path entries;  ///< the build folder of the project in entries/
  bool blind_spots = false;       ///< whether to draw also what muster is known not to see
};

/// Configures the project in entries/. Throws if that fails.
void configure_entries(const Setup& setup);

/// One trial's folder, in which commands run with the trial's scenario.
class Workspace {
 public:
  Workspace(const Setup& setup, std::uint64_t seed);

  const Setup& setup() const { return setup_; }
  const Scenario& scenario() const { return scenario_; }
  const std::filesystem::path& folder() const { return scratch_.path(); }
  const std::filesystem::path& subject() const;

  /// Returns the exit code. Throws if the command hangs, which must not count as a red verdict.
  int call(const Words& command, Variables variables = {});
  /// `muster run` on the whole scenario.
  int run_subject(const std::filesystem::path& output, const Variables& variables = {});

  /// The tests that have run to their end since the last call, each as "name rank".
  std::set<std::string> take_tests_run();

  void note(const std::string& line) { transcript_ += line + '\n'; }
  /// Every command so far, with its output and exit code.
  const std::string& transcript() const { return transcript_; }

 private:
  const Setup& setup_;
  std::uint64_t seed_;
  Scenario scenario_;
  testing_support::Scratch scratch_;
  std::string transcript_;
};

/// As for ctest, a run that skipped everything stops no gate.
inline bool is_green(int exit_code) { return exit_code == 0 || exit_code == 77; }

void write_text(const std::filesystem::path& file, const std::string& text);

}  // namespace muster::campaign
