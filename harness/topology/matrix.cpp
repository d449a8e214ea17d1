#include "harness/topology/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using Words = std::vector<std::string_view>;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

bool is_numbered(std::string_view word, std::string_view prefix) {
  return word.size() > prefix.size() && word.starts_with(prefix) &&
         word.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

bool is_gpu(std::string_view word) { return is_numbered(word, "GPU"); }
bool is_nvlink(std::string_view word) { return is_numbered(word, "NV") && word != "NV0"; }

bool is_cell(std::string_view word) {
  return is_numbered(word, "NV") ||
         is_one_of(word, {"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC"});
}

bool is_p2p_cell(std::string_view word) {
  return is_one_of(word, {"OK", "NS", "CNS", "GNS", "TNS", "DR", "U"});
}

bool holds(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 100;
  return fmt::format("\"{}{}\"", text.substr(0, longest), text.size() > longest ? "..." : "");
}

/// A line that names a GPU. What stands before that name, such as a log's timestamp, is left out.
struct Line {
  std::size_t number = 0;
  Words words;

  /// The words up to the CPU affinity, which is a number.
  std::size_t cell_count() const {
    const auto is_number = [](std::string_view word) { return word[0] >= '0' && word[0] <= '9'; };
    return std::find_if(words.begin() + 1, words.end(), is_number) - words.begin() - 1;
  }
  bool is_row() const {
    return holds(words, "X") || (words.size() > 1 && is_cell(words[1])) || is_p2p_row();
  }
  bool is_p2p_row() const {
    const auto cell = std::find_if(words.begin() + 1, words.end(), [](auto w) { return w != "X"; });
    return holds(words, "X") && cell != words.end() && is_p2p_cell(*cell);
  }
};

std::vector<Line> lines_naming_gpus(const std::vector<std::string>& texts) {
  // Blanks, and the separators that Markdown and spreadsheets add.
  constexpr std::string_view separators = " |`,;\"";
  std::vector<Line> lines;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    Words words;
    for (std::string_view rest = texts[i]; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find_first_of(separators));
      if (words.empty() ? is_gpu(word) : !word.empty()) words.push_back(word);
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    if (!words.empty()) lines.push_back({i + 1, std::move(words)});
  }
  return lines;
}

bool mirrors_its_column(const std::vector<Words>& rows, std::size_t row) {
  for (std::size_t other = 0; other < rows.size(); ++other) {
    if (rows[row][other] != rows[other][row]) return false;
  }
  return true;
}

struct Table {
  const Line* header = nullptr;
  std::vector<const Line*> rows;
};

class Reader {
 public:
  explicit Reader(const std::string& file_name) : file_name_(file_name) {}

  template <typename... Args>
  [[noreturn]] void fail(std::size_t line, fmt::format_string<Args...> cause,
                         Args&&... args) const {
    throw UsageError(fmt::format("{}:{}: {}", file_name_, line,
                                 fmt::format(cause, std::forward<Args>(args)...)));
  }

  std::vector<Table> tables(const std::vector<Line>& lines) const {
    std::vector<Table> found;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Line& line = lines[i];
      if (line.is_row()) {
        if (found.empty()) fail(line.number, "row {} has no header line above it", line.words[0]);
        found.back().rows.push_back(&line);
        continue;
      }
      // Prose may name GPUs too. A header is followed by the row of its first GPU.
      const bool rows_follow =
          i + 1 < lines.size() && lines[i + 1].is_row() && lines[i + 1].words[0] == line.words[0];
      if (rows_follow || holds(line.words, "Affinity")) found.push_back({&line, {}});
    }
    return found;
  }

  /// The cells that join GPUs, by row and column.
  std::vector<Words> cells(const Table& table) const {
    const Words& header = table.header->words;
    const Words columns(header.begin(), std::find(header.begin(), header.end(), "CPU"));
    const std::size_t gpus = std::count_if(columns.begin(), columns.end(), is_gpu);
    std::map<std::string_view, std::size_t> positions;
    for (std::size_t i = 0; i < gpus; ++i) {
      if (columns[i] != fmt::format("GPU{}", i)) {
        fail(table.header->number, "the header has {} where GPU{} belongs", excerpt(columns[i]), i);
      }
      positions[columns[i]] = i;
    }

    std::vector<Words> rows(gpus);
    for (const Line* line : table.rows) {
      const auto position = positions.find(line->words[0]);
      if (position == positions.end()) {
        fail(line->number, "row {} has no column in the header", line->words[0]);
      }
      Words& row = rows[position->second];
      if (!row.empty()) fail(line->number, "row {} appears twice", line->words[0]);
      check_row(*line, columns);
      row.assign(line->words.begin() + 1, line->words.begin() + 1 + gpus);
    }
    for (std::size_t i = 0; i < gpus; ++i) {
      if (!rows[i].empty()) continue;
      fail(table.header->number, "the header names {}, but row GPU{} is missing or cut short",
           counted(gpus, "GPU"), i);
    }
    for (const Line* line : table.rows)
      check_count(*line, columns, mirrors_its_column(rows, positions.at(line->words[0])));
    return rows;
  }

 private:
  [[noreturn]] void fail_as_cut_short(const Line& line, const Words& columns) const {
    fail(line.number, "row {} is cut short: it has {} for {}", line.words[0],
         counted(line.cell_count(), "cell"), counted(columns.size(), "column"));
  }

  void check_row(const Line& line, const Words& columns) const {
    const std::string_view name = line.words[0];
    for (std::size_t i = 0; i < columns.size() && is_gpu(columns[i]); ++i) {
      if (i >= line.cell_count()) fail_as_cut_short(line, columns);
      const std::string_view cell = line.words[i + 1];
      if (!is_cell(cell)) {
        fail(line.number, "row {} has the unknown cell {} under {}", name, excerpt(cell),
             columns[i]);
      }
      if ((cell == "X") != (columns[i] == name)) {
        fail(line.number, "row {0} has {1} under {2}; X belongs under {0} and nowhere else", name,
             excerpt(cell), columns[i]);
      }
    }
  }

  /// The cells of network cards are unused, and terminals often fuse or cut them. But a row of the
  /// wrong length may have shifted its GPUs' cells, so the other rows must then confirm those.
  void check_count(const Line& line, const Words& columns, bool is_confirmed) const {
    if (is_confirmed) return;
    if (line.cell_count() < columns.size()) fail_as_cut_short(line, columns);
    if (line.cell_count() > columns.size() && is_cell(line.words[columns.size() + 1])) {
      fail(line.number, "row {} has more cells than the header's {}", line.words[0],
           counted(columns.size(), "column"));
    }
  }

  const std::string& file_name_;
};

}  // namespace

Adjacency nvlink_matrix(const std::vector<std::string>& lines, const std::string& file_name) {
  constexpr std::string_view advice = "save one with `nvidia-smi topo -m > FILE`";
  const Reader reader(file_name);
  const std::vector<Line> named = lines_naming_gpus(lines);
  const std::vector<Table> tables = reader.tables(named);

  std::vector<Words> cells;
  std::size_t first_line = 0;
  for (const Table& table : tables) {
    // Bug reports often hold `topo -p2p` beside `topo -m`. It has no affinity columns.
    const bool is_p2p = !holds(table.header->words, "Affinity") && table.rows[0]->is_p2p_row();
    if (is_p2p) continue;
    if (cells.empty()) {
      cells = reader.cells(table);
      first_line = table.header->number;
    } else if (reader.cells(table) != cells) {
      reader.fail(table.header->number, "this matrix differs from the one on line {}; keep one",
                  first_line);
    }
  }
  if (cells.empty() && !tables.empty()) {
    reader.fail(tables[0].header->number, "this is from `topo -p2p`, not a topology matrix; {}",
                advice);
  }
  if (cells.empty()) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (trim(lines[i]).empty()) continue;
      reader.fail(i + 1, "no topology matrix in the file, which starts with {}; {}",
                  excerpt(trim(lines[i])), advice);
    }
    throw UsageError(fmt::format("{}: empty, with no topology matrix; {}", file_name, advice));
  }

  Adjacency linked(cells.size(), std::vector<bool>(cells.size()));
  for (std::size_t a = 0; a < cells.size(); ++a) {
    for (std::size_t b = 0; b < cells.size(); ++b) {
      linked[a][b] = is_nvlink(cells[a][b]) && is_nvlink(cells[b][a]);
    }
  }
  return linked;
}

}  // namespace muster
