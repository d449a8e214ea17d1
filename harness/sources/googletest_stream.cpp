#include "harness/sources/googletest_stream.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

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

/// The program's locale may have grouped the digits. Nothing for a negative number.
std::optional<unsigned> number_in(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c != '-' && (c < '0' || c > '9'); });
  return parse_number<unsigned>(digits);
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

GoogleTestStream::GoogleTestStream(std::vector<event::SuiteOrder> expected, int rounds)
    : expected_(std::move(expected)), rounds_(rounds) {}

/// Before 1.12, GoogleTest tears the environments down and sets them up between rounds. That falls
/// in the later round's start.
void GoogleTestStream::begin_round() {
  suites_left_ = expected_.size();
  for (const event::SuiteOrder& suite : expected_) tests_left_[suite.suite] = suite.tests.size();
  decide(step_.has_message);
  if (++rounds_begun_ == 1) return enter({StepKind::environment_set_up});
  events_.emplace_back(event::Registered{.order = expected_});
}

void GoogleTestStream::end_round() {
  enter({rounds_begun_ < rounds_ ? StepKind::start : StepKind::environment_tear_down});
}

std::vector<Event> GoogleTestStream::feed(std::string_view bytes) {
  lines_.feed(bytes, [this](std::string_view line) { take_line(line); });
  return std::exchange(events_, {});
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
  if (step_.id.kind == StepKind::exit) return;
  if (kind == "TestPartResult") {
    take_part(fields);
  } else if (kind == "TestIterationStart") {
    begin_round();
  } else if (kind == "TestCaseStart") {
    // After a skip in an environment, no suite starts.
    decide(true);
    suite_ = fields["name"];
    enter({StepKind::suite_set_up, suite_});
  } else if (kind == "TestStart") {
    enter({StepKind::test, suite_ + "." + std::string(fields["name"])});
  } else if (kind == "TestEnd") {
    end_test(fields);
  } else if (kind == "TestCaseEnd") {
    enter({StepKind::suite_tear_down, suite_});
    settle(fields["passed"] == "1");
    if (count_down(suites_left_)) end_round();
  } else if (kind == "TestIterationEnd") {
    end_round();
    settle(fields["passed"] == "1");
    if (rounds_begun_ >= rounds_) enter({StepKind::exit});
  }
}

void GoogleTestStream::take_part(Fields& fields) {
  // The values of testing::TestPartResult::Type.
  enum Type { success, failure, fatal_failure, skip };
  Note note{decoded(fields["file"]), static_cast<int>(number_in(fields["line"]).value_or(0)),
            std::string(trim(decoded(fields["message"])))};
  std::optional<int> type = parse_number<int>(fields["type"]);
  if (!type && has_first_line(note.text, "Succeeded")) type = success;
  if (!type && reads_as_assertion(note.text)) type = fatal_failure;
  const bool fails = type == failure || type == fatal_failure;
  if (type == success || (++step_.parts > most_parts && (step_.failed || !fails))) return;
  step_.has_message = step_.has_message || !note.text.empty();
  if (note.file.empty() && !note.text.empty()) note.text = "reported:\n" + note.text;
  if (fails) {
    step_.failed = any_failed_ = true;
    events_.emplace_back(event::Failed{std::move(note), type == fatal_failure});
  } else if (type == skip) {
    step_.skipped = true;
    events_.emplace_back(event::Skipped{std::move(note)});
  } else {
    step_.has_untyped = true;
    events_.emplace_back(event::Remarked{std::move(note)});
  }
}

void GoogleTestStream::end_test(Fields& fields) {
  if (step_.id.kind != StepKind::test) return;
  const std::string_view time = fields["elapsed_time"];
  if (const auto milliseconds = number_in(time.substr(0, time.find("ms"))))
    step_.took = std::chrono::milliseconds(*milliseconds);
  if (fields["passed"] == "1") {
    step_.has_untyped = false;
  } else if (!step_.failed && !step_.skipped && !step_.has_untyped) {
    fail("failed, and GoogleTest sent no message");
  }
  // Nothing is sent between a suite's last test and the end of its tear-down.
  if (count_down(tests_left_[suite_])) enter({StepKind::suite_tear_down, suite_});
}

void GoogleTestStream::enter(StepId id) {
  if (step_.id == id) return;
  decide(false);
  events_.emplace_back(event::Finished{.step = step_.id, .next = id, .took = step_.took});
  step_ = {std::move(id)};
}

void GoogleTestStream::fail(std::string text) {
  step_.failed = any_failed_ = true;
  events_.emplace_back(event::Failed{{.text = std::move(text)}, true});
}

void GoogleTestStream::decide(bool failed) {
  if (!std::exchange(step_.has_untyped, false) || step_.failed) return;
  // Its messages have gone ahead as remarks.
  if (failed) return fail("");
  taken_for_skips_.push_back(step_.id.name());
  events_.emplace_back(event::Skipped{});
}

void GoogleTestStream::settle(bool passed) {
  decide(!passed);
  const std::vector<std::string> doubted = std::exchange(taken_for_skips_, {});
  if (passed || any_failed_) return;
  fail(doubted.empty() ? "failed, and GoogleTest sent no message"
                       : "had a failure in what seemed to be a skip: " + join(doubted, " or ") +
                             ". Only muster's preloaded library can tell them apart");
}

}  // namespace muster
