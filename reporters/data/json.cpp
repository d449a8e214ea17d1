#include "reporters/data/json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "core/model/verdict.hpp"
#include "reporters/text/across_ranks.hpp"
#include "reporters/text/bounded.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Json = nlohmann::ordered_json;

double rounded(Seconds duration) { return std::round(duration.count() * 1e6) / 1e6; }

Json texts(const std::vector<std::string>& values) {
  Json list = Json::array();
  for (const std::string& value : values) list.push_back(printable(value));
  return list;
}

Json object_of(const Properties& properties) {
  Json object = Json::object();
  for (const auto& [name, value] : properties) object[printable(name)] = printable(value);
  return object;
}

Json machine_json(const Machine& machine) {
  Json json;
  json["driver_version"] = printable(machine.driver_version);
  json["topology_file"] = printable(machine.topology_file);
  json["gpus"] = Json::array();
  json["nvlink_pairs"] = Json::array();
  for (const Gpu& gpu : machine.gpus) {
    Json& entry = json["gpus"].emplace_back();
    entry["index"] = gpu.index;
    entry["uuid"] = printable(gpu.uuid);
    entry["name"] = printable(gpu.name);
    if (gpu.compute) {
      entry["compute"] =
          std::to_string(gpu.compute->major) + "." + std::to_string(gpu.compute->minor);
    }
    if (gpu.memory_bytes) entry["memory_bytes"] = *gpu.memory_bytes;
  }
  for (std::size_t a = 0; a < machine.links.size(); ++a) {
    for (std::size_t b = a + 1; b < machine.links.size(); ++b) {
      if (!machine.links[a][b].nvlink) continue;
      json["nvlink_pairs"].push_back(Json::array({machine.gpus[a].index, machine.gpus[b].index}));
    }
  }
  if (machine.nodes.empty()) return json;
  const std::vector<Machine> nodes = nodes_of(machine);
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    Json& node = json["nodes"].emplace_back();
    node["name"] = printable(machine.nodes[at].name);
    node.update(machine_json(nodes[at]));
  }
  return json;
}

Json manifest_json(const Manifest& manifest) {
  Json json;
  json["muster_version"] = printable(manifest.muster_version);
  json["command"] = texts(manifest.command);
  json["directory"] = printable(manifest.directory);
  json["commit"] = printable(manifest.commit);
  json["host"] = printable(manifest.host);
  json["started"] = printable(manifest.started);
  if (!manifest.launcher.empty()) json["launcher"] = printable(manifest.launcher);
  json["ranks"] = manifest.ranks;
  json["shared_gpus"] = manifest.shared_gpus;
  // A string, since many readers of JSON keep only 53 bits of a number.
  json["seed"] = manifest.seed ? Json(std::to_string(*manifest.seed)) : Json();
  json["shuffle_seed"] = manifest.shuffle_seed ? Json(*manifest.shuffle_seed) : Json();
  json["shard"] = manifest.shard
                      ? Json{{"index", manifest.shard->index}, {"count", manifest.shard->count}}
                      : Json();
  json["machine"] = manifest.machine ? machine_json(*manifest.machine) : Json();
  json["versions"] = object_of(manifest.versions);
  return json;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json measurement_json(const MeasurementRecord& record) {
  Json json;
  json["name"] = printable_line(record.name);
  json["mode"] = printable_line(record.mode);
  json["gpu"] = printable_line(record.gpu);
  json["processor"] = printable_line(record.processor);
  json["shared"] = record.shared;
  json["samples"] = record.samples;
  json["median"] = record.median;
  json["low"] = record.low;
  json["high"] = record.high;
  json["p95"] = record.p95;
  json["spread"] = record.spread;
  json["process_medians"] = record.process_medians;
  json["bytes"] = record.bytes;
  json["flops"] = record.flops;
  json["bus_factor"] = record.bus_factor;
  json["peak_bytes_per_second"] = record.peak_bytes_per_second;
  json["peak_flops_per_second"] = record.peak_flops_per_second;
  json["bytes_per_second"] = record.bytes_per_second();
  json["bus_bytes_per_second"] = record.bus_bytes_per_second();
  json["flops_per_second"] = record.flops_per_second();
  json["share_of_peak_bandwidth"] = record.share_of_peak_bandwidth();
  json["share_of_peak_flops"] = record.share_of_peak_flops();
  json["peak_memory"] = record.peak_memory;
  json["straggler"] = or_null(record.straggler);
  json["throttled"] = record.throttled;
  json["includes_launch"] = record.includes_launch;
  json["tolerance"] = or_null(record.tolerance);
  Json& pairing = json["pairing"];
  if (record.pairing) {
    pairing["other"] = printable_line(record.pairing->other);
    pairing["speedup"] = or_null(record.pairing->speedup);
    pairing["low"] = record.pairing->low;
    pairing["high"] = record.pairing->high;
  }
  Json& standing = json["standing"];
  if (record.standing) {
    standing["kind"] = name_of(record.standing->kind);
    standing["baseline"] = record.standing->baseline;
    standing["change"] = record.standing->change;
    standing["allowed"] = record.standing->allowed;
  }
  return json;
}

// A test is written as text. Building and dumping a tree for each took a fifth of a large merge.

/// `text` must be printable.
std::string in_quotes(const std::string& text) {
  return std::strpbrk(text.c_str(), "\"\\\n\t") == nullptr ? '"' + text + '"' : Json(text).dump();
}

void add_attempt(const CaseResult& result, std::string& text) {
  text += fmt::format(R"("outcome":"{}","blamed_ranks":[{}],"message":{},"duration":{},)",
                      name_of(result.outcome), fmt::join(result.blamed_ranks, ","),
                      in_quotes(case_message(result)), Json(rounded(result.duration)).dump());
  text += R"("rank_outcomes":[)";
  std::vector<std::size_t> held_up;
  for (std::size_t rank = 0; rank < result.ranks.size(); ++rank) {
    const std::optional<RankResult>& share = result.ranks[rank];
    if (rank > 0) text += ',';
    if (!share) {
      text += "null";
      continue;
    }
    text.append(1, '"').append(name_of(share->outcome)) += '"';
    if (share->held_up) held_up.push_back(rank);
  }
  text += fmt::format(R"(],"held_up_ranks":[{}])", fmt::join(held_up, ","));
  const auto has_host = [](const auto& share) { return share && !share->host.empty(); };
  if (std::none_of(result.ranks.begin(), result.ranks.end(), has_host)) return;
  text += R"(,"rank_hosts":[)";
  for (const std::optional<RankResult>& share : result.ranks)
    text.append(has_host(share) ? in_quotes(printable_line(share->host)) : "null") += ',';
  text.back() = ']';
}

void add_case(const CaseResult& result, std::string& text) {
  const CaseInfo info = bounded(result.info);
  text += fmt::format(R"({{"binary":{},"name":{},"world_size":{},"repeat":{},)",
                      in_quotes(info.id.binary), in_quotes(info.id.name), info.id.world_size,
                      info.id.repeat);
  add_attempt(result, text);
  const Properties properties = properties_of(result);
  text += fmt::format(R"(,"excused":{},"file":{},"line":{},"rerun":{},"properties":{},)",
                      result.excused, in_quotes(info.file), info.line, in_quotes(info.rerun),
                      properties.empty() ? "{}" : object_of(properties).dump());
  text += R"("earlier_attempts":[)";
  for (const CaseResult& attempt : earlier_attempts(result)) {
    text += text.ends_with('[') ? "{" : ",{";
    add_attempt(attempt, text);
    text += '}';
  }
  text += R"(],"measurements":[)";
  for (const MeasurementRecord& record : result.measurements()) {
    if (!text.ends_with('[')) text += ',';
    text += measurement_json(record).dump();
  }
  text += "]}";
}

}  // namespace

std::string result_json(const Report& report) {
  Json head;
  head["format"] = json_format;
  head["verdict"] = name_of(report.verdict);
  head["problems"] = texts(report.problems);
  head["expected"] = texts(report.expected);
  head["runs"] = texts(report.runs);
  head["duration"] = rounded(report.duration);
  head["totals"]["tests"] = report.cases.size();
  for (const Outcome outcome : all_outcomes) {
    head["totals"][std::string(name_of(outcome))] = count_of(outcome, report.cases);
  }
  head["manifest"] = manifest_json(report.manifest);
  Json& suites = head["suites"] = Json::array();
  for (const auto& [name, by_rank] : report.suite_properties) {
    Json& suite = suites.emplace_back();
    suite["name"] = printable_line(name);
    suite["properties"] = object_of(across_ranks(by_rank));
  }

  // The tests are added one to a line, so that grep works and no tree of all of them is built.
  std::string text = head.dump(2);
  text.erase(text.rfind('\n'));
  constexpr std::size_t usual_test_bytes = 512;
  text.reserve(text.size() + report.cases.size() * usual_test_bytes);
  text += ",\n  \"tests\": [";
  for (const CaseResult& result : report.cases) {
    text += &result == report.cases.data() ? "\n    " : ",\n    ";
    add_case(result, text);
  }
  text += "\n  ]\n}\n";
  return text;
}

}  // namespace muster
