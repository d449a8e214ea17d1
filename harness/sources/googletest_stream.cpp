#include "harness/sources/googletest_stream.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::size_t longest_line = 1 << 20;
constexpr std::size_t most_parts = 1000;

std::string decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escaped ? static_cast<char>(byte) : text[at];
    at += escaped ? 2 : 0;
  }
  return plain;
}

/// Whether this step brought it to 0.
bool count_down(std::size_t& left) {
  if (left == 0) return false;
  return --left == 0;
}

bool has_first_line(std::string_view message, std::string_view line) {
  return message.substr(0, message.find('\n')) == line;
}

/// Whether it is the message of a GoogleTest or GoogleMock assertion, which no skip would have.
bool reads_as_assertion(std::string_view message) {
  struct Wording {
    std::string_view start;
    std::string_view later;
  };
  constexpr std::array<Wording, 13> wordings = {{
      {"Expected equality of these values:\n", ""},
      {"Value of: ", "Actual: "},
      {"Expected: (", "), actual: "},
      {"Expected: ", "\n  Actual: it "},
      {"The difference between ", " evaluates to "},
      {"Death test: ", "Result: "},
      {"C++ exception with description ", " thrown in "},
      {"Unknown C++ exception thrown in ", ""},
      {"Actual function ", "call count doesn't match"},
      {"Mock function called more times than expected", ""},
      {"Unexpected mock function call", ""},
      {"Uninteresting mock function call", ""},
      {"", " evaluates to false, where\n"},
  }};
  return has_first_line(message, "Failed") ||
         std::any_of(wordings.begin(), wordings.end(), [&](const Wording& wording) {
           return message.starts_with(wording.start) &&
                  message.find(wording.later) != std::string_view::npos;
         });
}

}  // namespace

GoogleTestStream::GoogleTestStream(const std::vector<event::SuiteOrder>& expected)
    : suites_left_(expected.size()) {
  for (const event::SuiteOrder& suite : expected) tests_left_[suite.suite] = suite.tests.size();
}

std::vector<Event> GoogleTestStream::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    partial_line_ += bytes.substr(0, std::min(end, longest_line - partial_line_.size()));
    if (end == std::string_view::npos) break;
    take_line(std::exchange(partial_line_, {}));
    bytes.remove_prefix(end + 1);
  }
  return take_events();
}

std::vector<Event> GoogleTestStream::fell_silent() {
  const Step& step = steps_.back();
  if (step.id.kind == StepKind::test && step.parts == 0) excuse_earlier_steps();
  return take_events();
}

std::vector<Event> GoogleTestStream::ended() {
  if (Step* step = likely_failure(); step != nullptr && steps_.back().id.kind != StepKind::test)
    decide(*step, true);
  excuse_earlier_steps();
  return take_events();
}

void GoogleTestStream::take_line(std::string_view line) {
  Fields fields;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view key = rest.substr(0, rest.find('='));
    rest.remove_prefix(std::min(key.size() + 1, rest.size()));
    // A name is not encoded, and comes last.
    const std::string_view value = rest.substr(0, key == "name" ? rest.size() : rest.find('&'));
    rest.remove_prefix(std::min(value.size() + 1, rest.size()));
    fields[key] = value;
  }
  const std::string_view kind = fields["event"];
  running_tests_ = running_tests_ || !kind.empty();
  Step& step = steps_.back();
  if (step.id.kind == StepKind::exit) return;
  if (kind == "TestPartResult") {
    take_part(fields);
  } else if (kind == "TestIterationStart") {
    if (step.undecided) decide(step, step.has_message);
    enter({StepKind::environment_set_up});
  } else if (kind == "TestCaseStart") {
    // After a skip in an environment, no suite starts.
    if (step.undecided) decide(step, true);
    suite_ = fields["name"];
    enter({StepKind::suite_set_up, suite_});
  } else if (kind == "TestStart") {
    enter({StepKind::test, suite_ + "." + std::string(fields["name"])});
  } else if (kind == "TestEnd") {
    end_test(fields);
  } else if (kind == "TestCaseEnd") {
    end_suite(fields["passed"] == "1");
  } else if (kind == "TestIterationEnd") {
    end_iteration(fields["passed"] == "1");
  }
}

void GoogleTestStream::take_part(Fields& fields) {
  Step& step = steps_.back();
  Note note{decoded(fields["file"]), std::max(0, parse_number<int>(fields["line"]).value_or(0)),
            std::string(trim(decoded(fields["message"])))};
  const bool has_words = !note.text.empty();
  if (has_words && step.id.kind == StepKind::test) excuse_earlier_steps();
  if (has_first_line(note.text, "Succeeded") || ++step.parts > most_parts) return;
  step.has_message = step.has_message || has_words;
  const bool assertion = reads_as_assertion(note.text);
  if (note.file.empty() && has_words) note.text = "reported:\n" + note.text;
  if (assertion) {
    step.failed = any_failed_ = true;
    step.unsent.emplace_back(event::Failed{std::move(note), true});
  } else {
    step.unsent.emplace_back(event::Remarked{std::move(note)});
  }
  step.undecided = !step.failed;
}

void GoogleTestStream::end_test(Fields& fields) {
  Step& step = steps_.back();
  if (step.id.kind != StepKind::test) return;
  const std::string_view time = fields["elapsed_time"];
  if (const auto milliseconds = parse_number<unsigned>(time.substr(0, time.find("ms"))))
    step.took = std::chrono::milliseconds(*milliseconds);
  const bool passed = fields["passed"] == "1";
  step.undecided = !passed && !step.failed;
  if (passed) excuse_earlier_steps();
  // Nothing is sent between a suite's last test and the end of its tear-down.
  if (count_down(tests_left_[suite_])) enter({StepKind::suite_tear_down, suite_});
}

void GoogleTestStream::end_suite(bool passed) {
  enter({StepKind::suite_tear_down, suite_});
  settle(passed);
  if (count_down(suites_left_)) enter({StepKind::environment_tear_down});
}

void GoogleTestStream::end_iteration(bool passed) {
  enter({StepKind::environment_tear_down});
  settle(passed);
  enter({StepKind::exit});
}

void GoogleTestStream::enter(StepId id) {
  if (steps_.back().id != id) steps_.push_back({std::move(id)});
}

void GoogleTestStream::decide(Step& step, bool failed) {
  step.undecided = false;
  step.failed = failed;
  any_failed_ = any_failed_ || failed;
  // Its messages have gone ahead as remarks.
  Note note{.text = failed && !step.has_message ? "failed, and GoogleTest sent no message" : ""};
  step.unsent.push_back(failed ? Event(event::Failed{std::move(note), true})
                               : Event(event::Skipped{}));
}

void GoogleTestStream::excuse_earlier_steps() {
  for (auto step = steps_.begin(); step + 1 != steps_.end(); ++step) {
    if (!step->undecided) continue;
    if (step->has_message || !last_excused_) last_excused_ = step->id;
    decide(*step, false);
  }
}

GoogleTestStream::Step* GoogleTestStream::likely_failure() {
  const auto found = std::adjacent_find(steps_.begin(), steps_.end(), [](Step& step, Step& next) {
    return step.undecided && step.has_message && next.undecided && next.id.kind == StepKind::test;
  });
  return found == steps_.end() ? nullptr : &*found;
}

/// Where it could be either, the tear-down is blamed before a test: no retry can clear that.
void GoogleTestStream::settle(bool passed) {
  const auto undecided = [](const Step& step) { return step.undecided; };
  if (Step* step = likely_failure(); !passed && step != nullptr) decide(*step, true);
  if (!passed && !any_failed_) {
    const auto has_message = std::find_if(steps_.rbegin(), steps_.rend(), [](const Step& step) {
      return step.undecided && step.has_message;
    });
    if (has_message != steps_.rend()) {
      decide(*has_message, true);
    } else if (last_excused_) {
      steps_.back().unsent.emplace_back(event::MistakenSkip{*last_excused_});
      any_failed_ = true;
    } else {
      decide(*std::find_if(steps_.begin(), steps_.end() - 1, undecided), true);
    }
  }
  for (Step& step : steps_) {
    if (step.undecided) decide(step, false);
  }
  last_excused_.reset();
}

std::vector<Event> GoogleTestStream::take_events() {
  std::vector<Event> events;
  for (;; steps_.pop_front()) {
    Step& step = steps_.front();
    for (Event& event : std::exchange(step.unsent, {})) events.push_back(std::move(event));
    if (step.undecided || steps_.size() == 1) return events;
    events.emplace_back(event::Finished{.step = step.id, .next = steps_[1].id, .took = step.took});
  }
}

}  // namespace muster
