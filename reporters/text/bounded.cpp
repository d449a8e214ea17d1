#include "reporters/text/bounded.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// The first notes hold the first cause, and the last ones say how the rank ended.
std::vector<Note> bounded_notes(const std::vector<Note>& notes) {
  constexpr std::size_t last_notes = 3;
  constexpr std::size_t bytes_for_all = 3 * max_text_bytes;
  const std::size_t count = std::min(notes.size(), max_notes);

  std::vector<Note> kept;
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (notes.size() > max_notes && i == max_notes - last_notes - 1) {
      const std::size_t left_out = notes.size() - last_notes - i;
      kept.push_back(
          {.text = "gave " + std::to_string(left_out) + " more messages, left out here"});
      i += left_out;
    }
    const Note& note = notes[i];
    kept.push_back({printable_line(note.file), note.file.empty() ? 0 : std::max(note.line, 0),
                    printable(note.text, std::min(bytes_for_all / count, max_text_bytes))});
  }
  return kept;
}

RankResult bounded_attempt(const RankResult& result) {
  return {.outcome = result.outcome,
          .held_up = result.held_up,
          .excused = result.excused,
          .cause = printable(result.cause),
          .notes = bounded_notes(result.notes),
          .duration = result.duration,
          .host = result.host.empty() ? "" : printable_line(result.host)};
}

/// Without its time lines.
shake::Record bounded_record(const shake::Record& record) {
  shake::Record kept{.unfenced = record.unfenced, .replay = printable_line(record.replay)};
  for (const std::string& one : record.tried) kept.tried.push_back(printable_line(one));
  for (const std::string& one : record.left_out) kept.left_out.push_back(printable_line(one));
  return kept;
}

}  // namespace

CaseInfo bounded(const CaseInfo& info) {
  CaseInfo kept{.id = {printable_line(info.id.binary), {}, info.id.world_size, info.id.repeat},
                .sized = info.sized,
                .file = printable_line(info.file),
                .line = std::max(info.line, 0),
                .rerun = printable(info.rerun),
                .seed = info.seed,
                .outside_tests = info.outside_tests,
                .quarantined_until = printable_line(info.quarantined_until),
                .passed_repeats = info.passed_repeats};
  std::string_view name = info.id.name;
  if (!info.suite.empty() && name.starts_with(info.suite + ".")) {
    name.remove_prefix(info.suite.size() + 1);
    kept.suite = printable_line(info.suite);
    kept.id.name = kept.suite + ".";
  }
  kept.id.name += printable_line(name);
  return kept;
}

RankResult bounded(const RankResult& result) {
  RankResult kept = bounded_attempt(result);
  kept.properties = bounded(result.properties);
  for (const shake::Record& record : result.shaking) kept.shaking.push_back(bounded_record(record));
  for (std::size_t i = 0; i < std::min(result.earlier.size(), max_earlier_attempts); ++i) {
    kept.earlier.push_back(bounded_attempt(result.earlier[i]));
  }
  return kept;
}

Properties bounded(const Properties& properties) {
  constexpr std::size_t bytes_for_all = 8 * max_text_bytes;
  Properties kept;
  std::size_t bytes = 0;
  for (const auto& [name, value] : properties) {
    const bool is_last = kept.size() + 1 == properties.size();
    if (!is_last && (bytes > bytes_for_all || kept.size() + 1 == max_properties)) {
      kept.emplace_back("properties_left_out", std::to_string(properties.size() - kept.size()));
      break;
    }
    kept.emplace_back(printable_line(name), printable(value));
    bytes += kept.back().first.size() + kept.back().second.size();
  }
  return kept;
}

}  // namespace muster
