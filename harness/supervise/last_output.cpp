#include "harness/supervise/last_output.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::size_t most_lines = 20;

bool is_googletest_line(std::string_view line) {
  return line.size() >= 12 && line[0] == '[' && line[11] == ']' &&
         line.substr(1, 10).find_first_not_of(" -=ABCDEFGHIJKLMNOPQRSTUVWXYZ") ==
             std::string_view::npos;
}

/// What a terminal would be left with: a progress bar draws itself again after each \r.
std::string last_drawing(const std::string& line) {
  const std::size_t end = line.find_last_not_of('\r') + 1;
  const std::size_t start = end == 0 ? 0 : line.rfind('\r', end - 1) + 1;
  return line.substr(start, end - start);
}

std::vector<std::string> own_lines(std::string_view output) {
  std::vector<std::string> lines = split(output, '\n');
  std::transform(lines.begin(), lines.end(), lines.begin(), last_drawing);
  std::erase_if(lines, [](const std::string& line) {
    return trim(line).empty() || is_googletest_line(line);
  });
  return lines;
}

bool has(const std::string& line, const char* part) { return line.find(part) != std::string::npos; }

bool opens_report(const std::string& line) {
  return has(line, ": runtime error: ") ||
         (has(line, "Sanitizer: ") && (has(line, "ERROR: ") || has(line, "WARNING: ")));
}

/// valgrind words its errors in many ways, and puts a stack below each.
bool opens_valgrind_report(const std::string& line, const std::string& next) {
  return line.starts_with("==") && has(next, "==    at 0x");
}

bool sums_up_report(const std::string& line) {
  return has(line, "SUMMARY: ") && has(line, "Sanitizer: ");
}

}  // namespace

std::string_view since_latest_test(std::string_view output) {
  const std::size_t start = output.rfind("[ RUN      ]");
  return output.substr(start == std::string_view::npos ? 0 : start);
}

std::optional<Note> last_printed(std::string_view output) {
  constexpr std::size_t most_bytes = 4096;
  std::vector<std::string> lines = own_lines(output);
  if (lines.empty()) return std::nullopt;
  if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
  const std::string text = join(lines, "\n");
  return Note{.text =
                  "last printed:\n" + text.substr(text.size() - std::min(text.size(), most_bytes))};
}

std::optional<Note> advice_on_sharing(std::string_view said) {
  const auto says = [&](const char* words) { return said.find(words) != std::string_view::npos; };
  if (says("EADDRINUSE") || says("ddress already in use")) {
    return Note{.text =
                    "may take LOCAL_RANK for its rank, but ranks that share a GPU have the same "
                    "one. Try --env LOCAL_RANK={rank}"};
  }
  if (says("invalid device ordinal") || says("Invalid number of GPUs")) {
    return Note{.text =
                    "may pick a GPU by its rank, but the ranks share fewer GPUs. Have it use "
                    "LOCAL_RANK, as nccl-tests does with --env NCCL_TESTS_DEVICE={local_rank}"};
  }
  return std::nullopt;
}

std::optional<Note> sanitizer_report(std::string_view output) {
  constexpr std::size_t longest_line = 200;
  const std::vector<std::string> lines = own_lines(output);
  auto first = std::find_if(lines.begin(), lines.end(), opens_report);
  const std::string tool = first != lines.end() ? "a sanitizer" : "valgrind";
  if (first == lines.end())
    first = std::adjacent_find(lines.begin(), lines.end(), opens_valgrind_report);
  if (first == lines.end()) return std::nullopt;
  const auto summary = std::find_if(first, lines.end(), sums_up_report);
  Note note{.text = "had " + tool + "'s report:\n" + *first};
  for (auto line = first + 1; line < summary && line - first < std::ptrdiff_t{most_lines}; ++line)
    note.text += "\n" + line->substr(0, longest_line);
  if (summary != lines.end()) note.text += "\n" + *summary;
  return note;
}

}  // namespace muster
