#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/event.hpp"
#include "core/text/lines.hpp"

namespace muster {

/// Turns what one process sends to --gtest_stream_result_to into a rank's events. It does no I/O.
///
/// GoogleTest streams a skip just as it does a failure, so the preloaded library adds each result's
/// type. A result without one is a failure if it has the words of an assertion, and is otherwise
/// taken for a skip. If that was wrong, GoogleTest fails its suite, and so does this.
class GoogleTestStream {
 public:
  /// `expected` is what the process will run in each round, in any order.
  explicit GoogleTestStream(std::vector<event::SuiteOrder> expected, int rounds = 1);

  /// Takes bytes as they come, cut anywhere.
  std::vector<Event> feed(std::string_view bytes);

 private:
  using Fields = std::map<std::string_view, std::string_view>;

  struct Step {
    StepId id;
    std::size_t parts = 0;
    bool failed = false;
    bool skipped = false;
    bool has_untyped = false;  ///< a result that may be either
    bool has_message = false;
    std::optional<Seconds> took;
  };

  void begin_round();
  void end_round();
  void take_line(std::string_view line);
  void take_part(Fields& fields);
  void end_test(Fields& fields);
  void enter(StepId id);
  void fail(std::string text);
  /// Gives the step's untyped results their meaning.
  void decide(bool failed);
  /// At the end of a suite, or of all suites.
  void settle(bool passed);

  std::vector<event::SuiteOrder> expected_;
  int rounds_;
  int rounds_begun_ = 0;
  std::map<std::string, std::size_t> tests_left_;
  std::size_t suites_left_ = 0;
  std::string suite_;
  LineCutter lines_{1 << 20};
  Step step_;
  std::vector<std::string> taken_for_skips_;  ///< in this suite
  bool any_failed_ = false;
  std::vector<Event> events_;
};

}  // namespace muster
