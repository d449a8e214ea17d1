#include "reporters/data/json.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "core/model/verdict.hpp"
#include "core/text/numbers.hpp"
#include "reporters/data/json_text.hpp"
#include "reporters/text/across_ranks.hpp"
#include "reporters/text/bounded.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/history_text.hpp"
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
  Json json = {{"driver_version", printable(machine.driver_version)},
               {"topology_file", printable(machine.topology_file)},
               {"gpus", Json::array()},
               {"nvlink_pairs", Json::array()}};
  for (const Gpu& gpu : machine.gpus) {
    Json& entry = json["gpus"].emplace_back();
    entry = {{"index", gpu.index}, {"uuid", printable(gpu.uuid)}, {"name", printable(gpu.name)}};
    if (gpu.compute) entry["compute"] = gpu.compute->text();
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
    json["nodes"].push_back({{"name", printable(machine.nodes[at].name)}});
    json["nodes"].back().update(machine_json(nodes[at]));
  }
  return json;
}

Json manifest_json(const Manifest& manifest) {
  Json json;
  json["muster_version"] = printable(manifest.muster_version);
  json["command"] = texts(manifest.command);
  json["directory"] = printable(manifest.directory);
  json["commit"] = printable(manifest.commit);
  json["committed"] =
      manifest.committed == 0 ? Json() : Json(time_of({.time = manifest.committed}));
  json["host"] = printable(manifest.host);
  json["started"] = printable(manifest.started);
  if (!manifest.launcher.empty()) json["launcher"] = printable(manifest.launcher);
  if (!manifest.against.empty()) json["against"] = printable(manifest.against);
  json["ranks"] = manifest.ranks;
  json["shared_gpus"] = manifest.shared_gpus;
  // A string, since many readers of JSON keep only 53 bits of a number.
  json["seed"] = manifest.seed ? Json(std::to_string(*manifest.seed)) : Json();
  json["shuffle_seed"] = or_null(manifest.shuffle_seed);
  json["shard"] = manifest.shard
                      ? Json{{"index", manifest.shard->index}, {"count", manifest.shard->count}}
                      : Json();
  json["rerun_of"] = manifest.rerun_of.empty() ? Json() : Json(printable(manifest.rerun_of));
  json["machine"] = manifest.machine ? machine_json(*manifest.machine) : Json();
  json["versions"] = object_of(manifest.versions);
  return json;
}

/// A number only where nothing of its spelling is lost, as it would be of "007".
Json axis_value_json(const std::string& value) {
  if (const auto whole = parse_number<std::int64_t>(value);
      whole && std::to_string(*whole) == value)
    return *whole;
  if (const auto real = parse_number<double>(value); real && real_axis_text(*real) == value)
    return *real;
  return printable_line(value);
}

Json axes_json(const std::vector<Axis>& axes) {
  Json list = Json::array();
  for (const Axis& axis : axes) {
    Json values = Json::array();
    for (const std::string& value : axis.values()) values.push_back(axis_value_json(value));
    list.push_back({{"name", printable_line(axis.name)},
                    {"values", std::move(values)},
                    {"overridden", !axis.chosen.empty()}});
  }
  return list;
}

Json history_json(const History& history) {
  Json list = Json::array();
  for (const auto& [key, points] : history.measurements) {
    Json& entry = list.emplace_back();
    entry = {{"binary", printable_line(key.binary)},
             {"test", printable_line(key.test)},
             {"name", printable_line(key.name)},
             {"world_size", key.world_size},
             {"nodes", key.nodes},
             {"mode", printable_line(key.mode)},
             {"gpu", printable_line(key.gpu)},
             {"processor", printable_line(key.processor)},
             {"shared", key.shared}};
    for (const HistoryPoint& point : points) {
      const Commit& commit = history.commits.at(point.commit);
      entry["points"].push_back({{"commit", printable_line(commit.hash)},
                                 {"time", time_of(commit)},
                                 {"host", printable_line(point.host)},
                                 {"median", point.median},
                                 {"low", point.low},
                                 {"high", point.high},
                                 {"runs", point.runs},
                                 {"failed", point.failed},
                                 {"change", or_null(point.change)}});
    }
  }
  return list;
}

Json measurement_json(const MeasurementRecord& record) {
  Json json;
  json["name"] = printable_line(record.name);
  Json& point = json["axes"] = Json::object();
  for (const auto& [axis, value] : PointName::of(record.name).point)
    point[axis] = axis_value_json(value);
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
  json["pairing"] = nullptr;
  if (const auto& pairing = record.pairing) {
    json["pairing"] = {{"other", printable_line(pairing->other)},
                       {"speedup", or_null(pairing->speedup)},
                       {"low", pairing->low},
                       {"high", pairing->high}};
  }
  json["standing"] = nullptr;
  if (const auto& standing = record.standing) {
    json["standing"] = {{"kind", name_of(standing->kind)},
                        {"baseline", standing->baseline},
                        {"change", standing->change},
                        {"allowed", standing->allowed},
                        {"low", or_null(standing->low)},
                        {"high", or_null(standing->high)},
                        {"uncertain", standing->uncertain},
                        {"of_mean", standing->of_mean},
                        {"doubtful_mean", or_null(standing->doubtful_mean)}};
  }
  return json;
}

Json time_line_json(const std::vector<shake::Operation>& operations) {
  Json list = Json::array();
  for (const shake::Operation& one : operations) {
    list.push_back({{"rank", one.rank},
                    {"stream", one.stream},
                    {"name", printable_line(one.name)},
                    {"place", printable_line(one.place)},
                    {"late", one.is_chosen},
                    {"start", rounded(Seconds(one.start))},
                    {"end", rounded(Seconds(one.end))}});
  }
  return list;
}

Json shaken_json(const shake::Record& record) {
  return {{"tried", texts(record.tried)},
          {"left_out", texts(record.left_out)},
          {"unfenced", record.unfenced},
          {"replay", record.replay.empty() ? Json() : Json(printable_line(record.replay))},
          {"as_it_ran", time_line_json(record.as_it_ran)},
          {"as_shaken", time_line_json(record.as_shaken)}};
}

/// Streams tests, since a tree for each takes a sixth of a large merge's time. Its texts must be
/// printable.
class TestWriter {
 public:
  std::string_view text_of(const CaseResult& result) {
    buffer_.Clear();
    out_.Reset(buffer_);
    const CaseInfo info = bounded(result.info);
    out_.StartObject();
    field("binary", info.id.binary);
    field("name", info.id.name);
    field("world_size", info.id.world_size);
    field("repeat", info.id.repeat);
    field("seed", unless_empty(info.seed ? std::to_string(*info.seed) : ""));
    attempt_fields(result);
    field("excused", result.excused);
    field("quarantined_until", unless_empty(info.quarantined_until));
    field("passed_repeats", info.passed_repeats);
    field("file", info.file);
    field("line", info.line);
    field("rerun", info.rerun);
    field("properties", object_of(properties_of(result)));
    if (!result.info.axes.empty()) field("axes", axes_json(result.info.axes));
    if (!result.info.baseline_left_out.empty())
      field("baseline_left_out", texts(result.info.baseline_left_out));
    if (!result.info.commit.empty()) field("commit", printable_line(result.info.commit));
    if (const shake::Record* record = result.shaking(); record != nullptr && !record->tried.empty())
      field("shaken", shaken_json(*record));
    field("earlier_attempts", earlier_attempts(result));
    field("measurements", result.measurements());
    out_.EndObject();
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  static std::optional<std::string> unless_empty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  }

  /// Those that a test and its earlier attempts both have.
  void attempt_fields(const CaseResult& result) {
    std::vector<std::size_t> held_up;
    std::vector<std::optional<std::string_view>> outcomes(result.ranks.size());
    std::vector<std::optional<std::string>> hosts;
    for (std::size_t rank = 0; rank < result.ranks.size(); ++rank) {
      const std::optional<RankResult>& share = result.ranks[rank];
      if (!share) continue;
      outcomes[rank] = name_of(share->outcome);
      if (share->held_up) held_up.push_back(rank);
      if (share->host.empty()) continue;
      hosts.resize(result.ranks.size());
      hosts[rank] = printable_line(share->host);
    }
    field("outcome", name_of(result.outcome));
    field("blamed_ranks", result.blamed_ranks);
    field("message", printable(case_message(result), std::string::npos));
    field("duration", rounded(result.duration));
    field("rank_outcomes", outcomes);
    field("held_up_ranks", held_up);
    if (!hosts.empty()) field("rank_hosts", hosts);
  }

  template <typename Value>
  void field(std::string_view name, const Value& value) {
    put(name);
    put(value);
  }

  void put(std::string_view text) { out_.String(text.data(), static_cast<unsigned>(text.size())); }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(bool value) { out_.Bool(value); }
  void put(std::integral auto value) { out_.Int64(static_cast<std::int64_t>(value)); }
  void put(double value) { std::isfinite(value) ? out_.Double(value) : out_.Null(); }
  void put(const MeasurementRecord& record) { put(measurement_json(record)); }

  void put(const Json& tree) {
    const std::string text = tree.is_object() && tree.empty() ? "{}" : json_text(tree);
    out_.RawValue(text.data(), text.size(), rapidjson::kObjectType);
  }

  void put(const CaseResult& attempt) {
    out_.StartObject();
    attempt_fields(attempt);
    out_.EndObject();
  }

  template <typename Value>
  void put(const std::optional<Value>& value) {
    if (value) return put(*value);
    out_.Null();
  }

  template <typename Value>
  void put(const std::vector<Value>& values) {
    out_.StartArray();
    for (const Value& value : values) put(value);
    out_.EndArray();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> out_;
};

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
    suites.push_back(
        {{"name", printable_line(name)}, {"properties", object_of(across_ranks(by_rank))}});
  }

  head["history"] = history_json(report.history);
  head["tests"] = Json::array();
  JsonListWriter tests(head, 2);
  TestWriter writer;
  for (const CaseResult& result : report.cases) tests.add_text(writer.text_of(result));
  return tests.finish();
}

}  // namespace muster
