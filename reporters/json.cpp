#include "reporters/json.hpp"

#include <cmath>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "core/model/verdict.hpp"
#include "reporters/account.hpp"
#include "reporters/across_ranks.hpp"
#include "reporters/bounded.hpp"
#include "reporters/measurement_text.hpp"
#include "reporters/printable.hpp"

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
  json["ranks"] = manifest.ranks;
  json["shared_gpus"] = manifest.shared_gpus;
  // A string, since many readers of JSON keep only 53 bits of a number.
  json["seed"] = manifest.seed ? Json(std::to_string(*manifest.seed)) : Json();
  json["shuffle_seed"] = manifest.shuffle_seed ? Json(*manifest.shuffle_seed) : Json();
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

void add_attempt(const CaseResult& result, Json& json) {
  json["outcome"] = name_of(result.outcome);
  json["blamed_ranks"] = result.blamed_ranks;
  json["message"] = message_of(result);
  json["duration"] = rounded(result.duration);
  Json outcomes = Json::array();
  std::vector<std::size_t> held_up;
  for (const std::optional<RankResult>& share : result.ranks) {
    if (share && share->held_up) held_up.push_back(outcomes.size());
    outcomes.push_back(share ? Json(name_of(share->outcome)) : Json());
  }
  json["rank_outcomes"] = std::move(outcomes);
  json["held_up_ranks"] = held_up;
}

Json case_json(const CaseResult& result) {
  const CaseInfo info = bounded(result.info);
  Json json = Json::object();
  // An ordered object copies its members whenever it grows.
  json.get_ref<Json::object_t&>().reserve(16);
  json["binary"] = info.id.binary;
  json["name"] = info.id.name;
  json["world_size"] = info.id.world_size;
  json["repeat"] = info.id.repeat;
  add_attempt(result, json);
  json["excused"] = result.excused;
  json["file"] = info.file;
  json["line"] = info.line;
  json["rerun"] = info.rerun;
  json["properties"] = object_of(properties_of(result));
  Json& earlier = json["earlier_attempts"] = Json::array();
  for (const CaseResult& attempt : earlier_attempts(result)) {
    add_attempt(attempt, earlier.emplace_back());
  }
  Json& measurements = json["measurements"] = Json::array();
  for (const MeasurementRecord& record : result.measurements()) {
    measurements.push_back(measurement_json(record));
  }
  return json;
}

}  // namespace

std::string result_json(const Report& report) {
  Json head;
  head["format"] = json_format;
  head["verdict"] = name_of(report.verdict);
  head["problems"] = texts(report.problems);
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
  text += ",\n  \"tests\": [";
  for (const CaseResult& result : report.cases) {
    text += &result == report.cases.data() ? "\n    " : ",\n    ";
    text += case_json(result).dump();
  }
  text += "\n  ]\n}\n";
  return text;
}

}  // namespace muster
