#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/event.hpp"

namespace muster {

/// Turns what one process sends to --gtest_stream_result_to into a rank's events. It does no I/O.
///
/// The stream does not mark skips, so they look like failures. The process must therefore run under
/// GTEST_FAIL_FAST: a test that did not pass was skipped if the next one really runs, or if its
/// suite passes. Until that is known, the step stays open. A message in the words of one of
/// GoogleTest's own assertions needs no such wait.
class GoogleTestStream {
 public:
  /// `expected` is what the process will run, in any order.
  explicit GoogleTestStream(const std::vector<event::SuiteOrder>& expected);

  /// Takes bytes as they come, cut anywhere.
  std::vector<Event> feed(std::string_view bytes);

  /// Nothing has come for a while, so a test that has just started is taken to be really running.
  std::vector<Event> fell_silent();

  /// The process has gone.
  std::vector<Event> ended();

  /// It has sent an event, which the child of a death test never does.
  bool is_running_tests() const { return running_tests_; }

 private:
  using Fields = std::map<std::string_view, std::string_view>;

  struct Step {
    StepId id;
    std::vector<Event> unsent;
    std::size_t parts = 0;
    bool undecided = false;    ///< it skipped or it failed
    bool has_message = false;  ///< so fail-fast did not leave it out
    bool failed = false;
    std::optional<Seconds> took;
  };

  void take_line(std::string_view line);
  void take_part(Fields& fields);
  void end_test(Fields& fields);
  void end_suite(bool passed);
  void end_iteration(bool passed);

  void enter(StepId id);
  void decide(Step& step, bool failed);
  void excuse_earlier_steps();
  /// A step that gave a message, and after which fail-fast left a test out; or else null.
  Step* likely_failure();
  /// Decides between skip and failure for each open step, at the end of a suite or of all suites.
  void settle(bool passed);
  std::vector<Event> take_events();

  std::map<std::string, std::size_t> tests_left_;
  std::size_t suites_left_;
  std::string suite_;
  std::string partial_line_;
  /// The step that the process is in, after those that are not finished with yet.
  std::deque<Step> steps_ = {Step{}};
  std::optional<StepId> last_excused_;  ///< in this suite
  bool any_failed_ = false;
  bool running_tests_ = false;
};

}  // namespace muster
