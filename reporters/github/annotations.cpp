#include "reporters/github/annotations.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

#include "core/model/verdict.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/text/across_ranks.hpp"
#include "reporters/text/bounded.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// GitHub cuts a message at 4096 characters, which would lose the rerun command at its end.
constexpr std::size_t max_message_bytes = 3800;
constexpr std::size_t max_title_name_bytes = 200;
constexpr std::size_t max_mentions = 100;

struct Place {
  std::string file;
  int line = 0;
  bool guessed = false;  ///< read out of free text, so it may be no file at all
};

/// Each "file:line" in a stack, a traceback or the end of a log.
void add_mentions(std::string_view text, std::vector<Place>& places) {
  for (std::size_t colon = text.find(':');
       colon != std::string_view::npos && places.size() < max_mentions;
       colon = text.find(':', colon + 1)) {
    const std::string_view before = text.substr(0, colon);
    const std::string_view file = before.substr(before.find_last_of(" \t\n:\"'([") + 1);
    const std::string_view after = text.substr(colon + 1);
    const auto line = parse_number<int>(after.substr(0, after.find_first_not_of("0123456789")));
    if (line && !file.empty()) places.push_back({std::string(file), *line, true});
  }
}

/// Best first: the blamed ranks' assertions, the lines that their other notes mention, the test.
std::vector<Place> places_of(const CaseResult& result) {
  std::vector<Note> notes;
  for (const int rank : result.blamed_ranks) {
    if (rank >= std::ssize(result.ranks) || !result.ranks[rank]) continue;
    const RankResult share = bounded(*result.ranks[rank]);
    notes.insert(notes.end(), share.notes.begin(), share.notes.end());
  }
  std::vector<Place> places;
  for (const Note& note : notes) {
    if (!note.file.empty()) places.push_back({note.file, note.line});
  }
  for (const Note& note : notes) add_mentions(note.text, places);
  if (!result.info.file.empty())
    places.push_back({printable_line(result.info.file), result.info.line});
  return places;
}

Properties position_of(const CaseResult& result, const Locator& locate) {
  Properties position;
  for (const Place& place : places_of(result)) {
    const std::optional<SourceFile> file = locate(place.file);
    if (!file || (!file->exists && (place.guessed || !position.empty()))) continue;
    position = {{"file", printable_line(file->path)}};
    if (place.line > 0) position.emplace_back("line", std::to_string(place.line));
    if (file->exists) break;
  }
  return position;
}

/// A flaky test is marked where it first failed.
CaseResult first_failure_of(const CaseResult& result) {
  std::vector<CaseResult> attempts = earlier_attempts(result);
  if (attempts.empty()) return result;
  attempts.front().info = result.info;
  return attempts.front();
}

std::string heading_of(const CaseResult& result, const CaseSections& sections) {
  return in_words(result.outcome) + (is_quarantined_failure(result) ? " in quarantine: " : ": ") +
         printable_line(result.info.id.name, max_title_name_bytes) + " (" + sections.about(result) +
         ")";
}

std::string without_position(std::string_view level, const std::string& text) {
  return workflow_command(level, {{"title", "muster"}}, printable(text, max_message_bytes));
}

/// Where the cases are more than `room`, the last annotation lists the rest.
std::string one_by_one(std::string_view level, const Cases& cases, std::size_t room,
                       const CaseSections& sections, const Locator& locate) {
  const std::size_t shown = cases.size() <= room ? cases.size() : room - 1;
  std::string commands;
  for (std::size_t i = 0; i < shown; ++i) {
    const CaseResult& result = *cases[i];
    Properties properties =
        position_of(result.outcome == Outcome::flaky ? first_failure_of(result) : result, locate);
    properties.emplace_back("title", heading_of(result, sections));
    // The log shows the message without the title.
    commands += workflow_command(
        level, properties,
        printable(heading_of(result, sections) + "\n" + case_message(result), max_message_bytes));
  }
  if (shown == cases.size()) return commands;
  std::string rest = counted(static_cast<long long>(cases.size() - shown), "more test") + ":";
  for (std::size_t i = shown; i < cases.size(); ++i) {
    const std::string heading = heading_of(*cases[i], sections);
    if (rest.size() + heading.size() + 5 > max_message_bytes) {
      rest += "\n...";
      break;
    }
    rest += "\n" + heading;
  }
  return commands + without_position(level, rest);
}

}  // namespace

std::string annotations(const Report& report, const Locator& locate) {
  const CaseSections sections(report);
  Cases failures = sections.failed;
  Cases not_run = sections.not_run;
  Cases warnings = sections.flaky;
  std::copy_if(sections.quarantined.begin(), sections.quarantined.end(),
               std::back_inserter(warnings),
               [](const CaseResult* result) { return is_quarantined_failure(*result); });
  for (Cases* cases : {&failures, &not_run})
    std::erase_if(*cases, [](const CaseResult* result) { return !is_failure(*result); });

  std::vector<std::string> of_the_run = report.problems;
  if (!not_run.empty()) {
    of_the_run.push_back(counted(std::ssize(not_run), "test") + " did not run. The first is " +
                         printable_line(not_run.front()->info.id.name, max_title_name_bytes) +
                         ": " + reason_of(*not_run.front()));
  }
  std::string commands = one_by_one(
      "error", failures, max_annotations - (of_the_run.empty() ? 0 : 1), sections, locate);
  if (!of_the_run.empty()) {
    commands += without_position(
        "error", "verdict " + std::string(name_of(report.verdict)) + "\n" + join(of_the_run, "\n"));
  }
  return commands + one_by_one("warning", warnings, max_annotations, sections, locate);
}

}  // namespace muster
