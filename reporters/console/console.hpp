#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/console/terminal.hpp"

namespace muster {

/// Prints a run's results as they arrive: with colour and live progress on a terminal, in plain
/// lines elsewhere. It always escapes GitHub's workflow commands, since a container that a job has
/// started may lack the variables that identify GitHub.
class Console {
 public:
  explicit Console(int fd) : terminal_(fd) {}

  void force_colour(bool on) { terminal_.force_colour(on); }

  /// For when a debugger has the terminal.
  void disable_progress() { terminal_.disable_status(); }

  /// No line for a pass, unless a measurement of it is faster or slower than its baseline.
  void set_brief(bool on) { brief_ = on; }

  /// For a run of several suites, whose tests' names alone would not tell them apart.
  void name_binaries() { names_binaries_ = true; }

  void begin(const Manifest& manifest, std::size_t cases);

  /// Redraws the status line, on a terminal only.
  void progress(const std::vector<std::string>& running, Seconds elapsed);

  void finished(const CaseResult& result);

  /// One line of a rank's log.
  void output(int rank, std::string_view line);

  void notice(std::string_view text);

  /// Needs no `begin`. `folder` is where the reports are, and may be empty.
  void end(const Report& report, const std::filesystem::path& folder);

  /// Prints muster's own workflow commands, unescaped. Call it after `end`.
  void commands(std::string_view lines);

 private:
  /// Cases in a row that were skipped, or did not run, for one reason.
  struct Streak {
    Outcome outcome = Outcome::skipped;
    std::string reason;
    std::size_t length = 0;
  };

  void print(std::string_view lines);
  std::string title(const CaseResult& result) const;
  std::string heading(const CaseResult& result) const;
  std::string body(const CaseResult& result) const;
  std::string failure_list(const Report& report) const;
  /// How many equal failures of other repeats have come before it.
  std::size_t count_equals(const CaseResult& result);
  std::string end_streak();

  Terminal terminal_;
  bool brief_ = false;
  bool names_binaries_ = false;
  std::size_t cases_ = 0;
  std::size_t done_ = 0;
  std::size_t failures_ = 0;
  Streak streak_;
  struct Equals {
    int first_repeat = 0;
    std::size_t later = 0;
  };
  std::map<std::string, Equals> equals_;  ///< by `fold_key`
};

}  // namespace muster
