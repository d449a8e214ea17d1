#include "reporters/html/data.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstddef>
#include <vector>

#include "core/model/verdict.hpp"
#include "core/text/phrases.hpp"
#include "reporters/data/json_text.hpp"
#include "reporters/html/measurement_data.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster::html {
namespace {

using Json = nlohmann::ordered_json;

/// Once the messages have filled this, each further one is cut short.
constexpr std::size_t room_for_messages = 8 << 20;
constexpr std::size_t short_message_bytes = 512;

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

void add_tests(const Report& report, JsonListWriter& tests) {
  std::size_t used = 0;
  for (const CaseResult& result : report.cases) {
    std::string message = printable(
        case_message(result), used < room_for_messages ? std::string::npos : short_message_bytes);
    used += message.size();
    Json measurements = Json::array();
    for (const MeasurementRecord& record : result.measurements())
      measurements.push_back(measurement_line(record));
    tests.add({printable_line(result.info.id.name), printable_line(result.info.id.binary),
               size_of(result.info.id), result.outcome, is_failure(result) ? 1 : 0,
               cells_of(result), in_seconds(result.duration), number_list(result.blamed_ranks),
               std::move(message), std::move(measurements)});
  }
}

Json gpu_rows(const Machine& machine) {
  Json rows = Json::array();
  // Several nodes are listed, and not drawn.
  for (std::size_t a = 0; a < machine.gpus.size() && machine.nodes.size() <= 1; ++a) {
    std::vector<std::size_t> linked;
    for (std::size_t b = 0; a < machine.links.size() && b < machine.links[a].size(); ++b) {
      if (machine.links[a][b].nvlink) linked.push_back(b);
    }
    rows.push_back({machine.gpus[a].index, printable_line(machine.gpus[a].name), linked});
  }
  return rows;
}

}  // namespace

// main.js names the fields of each row, in the same order.
std::string data(const Report& report) {
  Json outcomes = Json::array();
  for (const Outcome outcome : all_outcomes) outcomes.push_back(in_words(outcome));
  const Json gpus = gpu_rows(report.manifest.machine.value_or(Machine{}));

  JsonListWriter tests({outcomes, gpus, measurement_data(report), Json::array()});
  add_tests(report, tests);
  // A "<" in a string could end the script element.
  return boost::replace_all_copy(tests.finish(), "<", "\\u003C");
}

}  // namespace muster::html
