#include <initializer_list>
#include <string_view>

#include "core/text/phrases.hpp"
#include "harness/trace/alignment.hpp"
#include "reporters/data/table.hpp"

namespace muster::tracing {
namespace {

/// Views, since a value may hold tens of megabytes.
using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string object(Fields fields, Fields more = {}, std::string_view ending = "}") {
  std::size_t size = ending.size();
  for (const Fields part : {fields, more}) {
    for (const auto& [key, value] : part) size += key.size() + value.size() + 4;
  }
  std::string json;
  json.reserve(size);
  for (const Fields part : {fields, more}) {
    for (const auto& [key, value] : part)
      json.append(json.empty() ? "{\"" : ",\"").append(key).append("\":").append(value);
  }
  json += ending;
  return json;
}

template <class Item, class Write>
std::string array(const std::vector<Item>& items, Write write) {
  std::string json = "[";
  for (const Item& item : items) json.append(json.size() > 1 ? ",\n" : "\n").append(write(item));
  json += ']';
  return json;
}

std::string extents(const std::array<int, 3>& sizes) {
  return "[" + std::to_string(sizes[0]) + "," + std::to_string(sizes[1]) + "," +
         std::to_string(sizes[2]) + "]";
}

std::string kernel(const KernelId& id, Fields fields) {
  return object({{"name", json_string(id.name.text())},
                 {"grid", extents(id.grid)},
                 {"block", extents(id.block)}},
                fields);
}

std::string spread(const Spread& value) {
  return object({{"median", decimal(value.median)},
                 {"p25", decimal(value.low)},
                 {"p75", decimal(value.high)}});
}

std::string times(const KernelTimes& value) {
  return object({{"range", json_string(value.range.text())},
                 {"duration", spread(value.duration)},
                 {"end", spread(value.end)}});
}

std::string side(const Side& value) {
  const auto unmatched = [](const UnmatchedKernel& one) {
    return kernel(one.id, {{"range", json_string(one.range.text())},
                           {"calls", decimal(one.calls)},
                           {"time", decimal(one.time)}});
  };
  return object(
      {{"name", json_string(value.name)},
       {"iterations", std::to_string(value.iterations)},
       {"matched_percent", decimal(100 * value.matched_share)},
       {"notes", array(value.notes, [](const std::string& note) { return json_string(note); })},
       {"unmatched", array(value.unmatched, unmatched)}});
}

}  // namespace

std::string alignment_json(const std::vector<Alignment>& alignments, const Limits& limits) {
  const auto matched = [](const MatchedKernel& one) {
    return kernel(one.id, {{"calls", decimal(one.calls)},
                           {"reference", times(one.reference)},
                           {"target", times(one.target)}});
  };
  bool passed = true;
  const std::string list = array(alignments, [&](const Alignment& one) {
    const std::string fault = one.fault(limits);
    passed = passed && fault.empty();
    const auto percent = [&](double share) {
      return one.kernels.empty() ? "null" : decimal(100 * share);
    };
    return object({{"fault", fault.empty() ? "null" : json_string(fault)},
                   {"error_percent", percent(one.error)},
                   {"bias_percent", percent(one.bias)},
                   {"end_error_percent", percent(one.end_error)},
                   {"correlation", one.correlation ? decimal(*one.correlation) : "null"},
                   {"reference", side(one.reference)},
                   {"target", side(one.target)},
                   {"kernels", array(one.kernels, matched)}});
  });
  return object({{"format", std::to_string(alignment_format)},
                 {"verdict", passed ? "\"passed\"" : "\"failed\""},
                 {"tolerance_percent", decimal(100 * limits.tolerance)},
                 {"min_match_percent", decimal(100 * limits.least_match)},
                 {"alignments", list}},
                {}, "}\n");
}

}  // namespace muster::tracing
