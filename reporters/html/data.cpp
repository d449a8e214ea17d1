#include "reporters/html/data.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

#include "core/model/verdict.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/measurement_list.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster::html {
namespace {

/// Once the messages have filled this, each further one is cut short.
constexpr std::size_t room_for_messages = 8 << 20;
constexpr std::size_t short_message_bytes = 512;

/// Streams nested arrays. A JSON library would build a tree first, and leave "<" as it is.
class Arrays {
 public:
  Arrays& open() { return put("["); }

  Arrays& close() {
    json_ += ']';
    return *this;
  }

  Arrays& number(double value) { return put(std::isfinite(value) ? decimal(value) : "0"); }

  /// Must be printable.
  Arrays& text(std::string_view value) {
    put("\"");
    for (const char c : value) {
      if (c == '<') {
        json_ += "\\u003C";
      } else if (c == '\n' || c == '\t') {
        json_ += c == '\n' ? "\\n" : "\\t";
      } else {
        if (c == '"' || c == '\\') json_ += '\\';
        json_ += c;
      }
    }
    json_ += '"';
    return *this;
  }

  std::string finish() { return std::move(json_); }

 private:
  Arrays& put(std::string_view token) {
    if (!json_.empty() && json_.back() != '[') json_ += json_.back() == ']' ? ",\n" : ",";
    json_ += token;
    return *this;
  }

  std::string json_;
};

/// A letter per rank: its outcome counted from "a", or from "A" if it is blamed; "w" if it was held
/// up; "-" if it lacks the test.
std::string cells_of(const CaseResult& result) {
  std::string cells;
  for (const std::optional<RankResult>& share : result.ranks) {
    const bool blamed = std::binary_search(result.blamed_ranks.begin(), result.blamed_ranks.end(),
                                           static_cast<int>(cells.size()));
    if (!share || share->held_up) {
      cells += share ? 'w' : '-';
    } else {
      cells += static_cast<char>((blamed ? 'A' : 'a') + static_cast<int>(share->outcome));
    }
  }
  return cells;
}

void add_tests(const Report& report, Arrays& out) {
  std::size_t used = 0;
  out.open();
  for (const CaseResult& result : report.cases) {
    const std::string message = printable(
        case_message(result), used < room_for_messages ? std::string::npos : short_message_bytes);
    used += message.size();
    out.open().text(printable_line(result.info.id.name));
    out.text(printable_line(result.info.id.binary)).text(size_of(result.info.id));
    out.number(static_cast<int>(result.outcome)).number(is_failure(result) ? 1 : 0);
    out.text(cells_of(result)).text(in_seconds(result.duration));
    out.text(number_list(result.blamed_ranks)).text(message).open();
    for (const MeasurementRecord& record : result.measurements())
      out.text(measurement_line(record));
    out.close().close();
  }
  out.close();
}

void add_topology(const Machine& machine, Arrays& out) {
  out.open();
  // Several nodes are listed, and not drawn.
  for (std::size_t a = 0; a < machine.gpus.size() && machine.nodes.size() <= 1; ++a) {
    out.open().number(machine.gpus[a].index).text(printable_line(machine.gpus[a].name)).open();
    for (std::size_t b = 0; a < machine.links.size() && b < machine.links[a].size(); ++b) {
      if (machine.links[a][b].nvlink) out.number(static_cast<double>(b));
    }
    out.close().close();
  }
  out.close();
}

void add_sweeps(const std::vector<Measured>& all, Arrays& out) {
  out.open();
  for (const Sweep& sweep : sweeps_of(all)) {
    out.open().text(sweep.title).open();
    for (const Series& series : sweep.series) {
      out.open().text(series.name).open();
      for (const auto& [bytes, records] : series.by_bytes) {
        for (const MeasurementRecord* record : records) {
          out.open().number(bytes).number(record->median).number(record->low).number(record->high);
          out.number(record->bytes_per_second()).number(record->bus_bytes_per_second());
          out.number(record->shared ? 1 : 0);
          out.text(bytes_text(bytes) + ", " + measurement_line(*record)).close();
        }
      }
      out.close().close();
    }
    out.close().close();
  }
  out.close();
}

void add_standings(const std::vector<Measured>& all, Arrays& out) {
  out.open();
  for (const auto& [test, record] : against_baseline(all)) {
    const Standing& standing = *record->standing;
    out.open().text(printable_line(test->info.id.name) + " (" + size_of(test->info.id) + ")");
    out.text(printable_line(record->name)).text(name_of(standing.kind));
    out.number(standing.change).number(standing.allowed);
    out.text(median_text(*record)).text(standing_text(standing)).close();
  }
  out.close();
}

}  // namespace

// main.js names the fields, in the same order.
std::string data(const Report& report) {
  const std::vector<Measured> all = measurements_of(report);
  Arrays out;
  out.open().open();
  for (const Outcome outcome : all_outcomes) out.text(in_words(outcome));
  out.close().text(shared_mark);
  add_tests(report, out);
  add_topology(report.manifest.machine.value_or(Machine{}), out);
  add_sweeps(all, out);
  add_standings(all, out);
  return out.close().finish();
}

}  // namespace muster::html
