#pragma once

// The journal's format. A field that holds its default is left out, and may be missing when read.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "harness/results/records.hpp"
#include "reporters/text/printable.hpp"

namespace muster::journal_json {

using Json = nlohmann::json;

void fields(ComputeCapability& v, auto&& field) {
  field("major", v.major);
  field("minor", v.minor);
}
void fields(Gpu& v, auto&& field) {
  field("index", v.index);
  field("uuid", v.uuid);
  field("name", v.name);
  field("compute", v.compute);
  field("memory_bytes", v.memory_bytes);
  field("node", v.node);
}
void fields(Link& v, auto&& field) {
  field("nvlink", v.nvlink);
  field("peer_access", v.peer_access);
}
void fields(Node& v, auto&& field) {
  field("name", v.name);
  field("links", v.links);
  field("driver_version", v.driver_version);
  field("processor", v.processor);
}
void fields(Machine& v, auto&& field) {
  field("gpus", v.gpus);
  field("links", v.links);
  field("driver_version", v.driver_version);
  field("topology_file", v.topology_file);
  field("nodes", v.nodes);
  field("processor", v.processor);
}
void fields(Properties::value_type& v, auto&& field) {
  field("name", v.first);
  field("value", v.second);
}
void fields(Shard& v, auto&& field) {
  field("index", v.index);
  field("count", v.count);
  field("selection", v.selection);
}
void fields(Manifest& v, auto&& field) {
  field("muster_version", v.muster_version);
  field("command", v.command);
  field("directory", v.directory);
  field("commit", v.commit);
  field("host", v.host);
  field("started", v.started);
  field("ranks", v.ranks);
  field("shared_gpus", v.shared_gpus);
  field("seed", v.seed);
  field("shuffle_seed", v.shuffle_seed);
  field("machine", v.machine);
  field("versions", v.versions);
  field("launcher", v.launcher);
  field("shard", v.shard);
}
void fields(Policy& v, auto&& field) {
  field("fail_on_skip", v.fail_on_skip);
  field("allow_skip", v.allow_skip);
  field("allow_partial_skips", v.allow_partial_skips);
  field("fail_on_flaky", v.fail_on_flaky);
}
void fields(CaseInfo& v, auto&& field) {
  field("binary", v.id.binary);
  field("name", v.id.name);
  field("world_size", v.id.world_size);
  field("repeat", v.id.repeat);
  field("suite", v.suite);
  field("sized", v.sized);
  field("file", v.file);
  field("line", v.line);
}
void fields(Note& v, auto&& field) {
  field("file", v.file);
  field("line", v.line);
  field("text", v.text);
}
void fields(Pairing& v, auto&& field) {
  field("other", v.other);
  field("speedup", v.speedup);
  field("low", v.low);
  field("high", v.high);
}
void fields(Standing& v, auto&& field) {
  field("kind", v.kind);
  field("baseline", v.baseline);
  field("change", v.change);
  field("allowed", v.allowed);
}
void fields(MeasurementRecord& v, auto&& field) {
  field("name", v.name);
  field("mode", v.mode);
  field("samples", v.samples);
  field("median", v.median);
  field("p95", v.p95);
  field("spread", v.spread);
  field("low", v.low);
  field("high", v.high);
  field("bytes", v.bytes);
  field("flops", v.flops);
  field("bus_factor", v.bus_factor);
  field("peak_bytes_per_second", v.peak_bytes_per_second);
  field("peak_flops_per_second", v.peak_flops_per_second);
  field("peak_memory", v.peak_memory);
  field("straggler", v.straggler);
  field("throttled", v.throttled);
  field("includes_launch", v.includes_launch);
  field("tolerance", v.tolerance);
  field("pairing", v.pairing);
  field("gpu", v.gpu);
  field("processor", v.processor);
  field("shared", v.shared);
  field("process_medians", v.process_medians);
  field("standing", v.standing);
}
void fields(RankResult& v, auto&& field) {
  field("outcome", v.outcome);
  field("held_up", v.held_up);
  field("excused", v.excused);
  field("cause", v.cause);
  field("notes", v.notes);
  field("seconds", v.duration);
  field("properties", v.properties);
  field("earlier", v.earlier);
  field("measurements", v.measurements);
  field("host", v.host);
}
void fields(Attempt& v, auto&& field) {
  field("case", v.case_index);
  field("attempt", v.number);
}
void fields(record::Opened& v, auto&& field) {
  field("manifest", v.manifest);
  field("policy", v.policy);
  field("strict_junit", v.strict_junit);
  field("empty_shard", v.empty_shard);
  field("expected", v.expected);
}
void fields(record::Planned& v, auto&& field) { field("cases", v.cases); }
void fields(record::Began& v, auto&& field) { fields(v.attempt, field); }
void fields(record::Noted& v, auto&& field) {
  fields(v.attempt, field);
  field("rank", v.rank);
  fields(v.note, field);
}
void fields(record::Ended& v, auto&& field) {
  fields(v.attempt, field);
  field("ranks", v.ranks);
  field("rerun", v.rerun);
  field("superseded", v.superseded);
}
void fields(record::Closed& v, auto&& field) {
  field("seconds", v.duration);
  field("signal", v.signal);
  field("error", v.error);
  field("records", v.records);
}

template <class T>
concept Plain =
    std::is_arithmetic_v<T> || std::is_same_v<T, Standing::Kind> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = requires(T value) {
  value.has_value();
};

template <class T>
bool is_default(const T& value) {
  if constexpr (Optional<T>) {
    return !value.has_value();
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (std::is_same_v<T, bool>) {
    return !value;
  } else {
    return false;
  }
}

template <class T>
Json write(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return printable(value, std::string::npos);  // JSON cannot hold other bytes
  } else if constexpr (Plain<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, Seconds>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, Outcome>) {
    return std::string(name_of(value));
  } else if constexpr (Optional<T>) {
    return write(*value);
  } else if constexpr (requires { value.begin(); }) {
    Json array = Json::array();
    for (const auto& element : value) array.push_back(write(element));
    return array;
  } else {
    Json object = Json::object();
    // `fields` serves reading too, so it cannot take a const; this visitor only looks.
    fields(const_cast<T&>(value), [&](const char* name, const auto& field) {
      if (!is_default(field)) object[name] = write(field);
    });
    return object;
  }
}

/// Reading them would recurse as deep as a damaged line says.
inline void refuse_nested_attempts(const Json::object_t& result) {
  const auto earlier = result.find("earlier");
  if (earlier == result.end()) return;
  for (const Json& attempt : earlier->second) {
    if (attempt.contains("earlier")) throw std::out_of_range("an attempt holds other attempts");
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    // The library would cut 2.5 or 4294967298 down to 2.
    const bool fits = json.is_number_unsigned()
                          ? std::in_range<T>(json.get<std::uint64_t>())
                          : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>());
    if (!fits) throw std::out_of_range("a whole number is expected, within its range");
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T> && Plain<T>) {
    std::underlying_type_t<T> code{};
    read(json, code);
    value = static_cast<T>(code);
  } else if constexpr (Plain<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, Seconds>) {
    value = Seconds(json.get<double>());
  } else if constexpr (std::is_same_v<T, Outcome>) {
    const auto outcome = outcome_named(json.get<std::string>());
    if (!outcome) throw std::out_of_range("an outcome is unknown");
    value = *outcome;
  } else if constexpr (Optional<T>) {
    read(json, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    for (const Json& element : json.get_ref<const Json::array_t&>())
      read(element, value.emplace_back());
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    if constexpr (std::is_same_v<T, RankResult>) refuse_nested_attempts(object);
    fields(value, [&](const char* name, auto& field) {
      if (const auto found = object.find(name); found != object.end()) read(found->second, field);
    });
  }
}

}  // namespace muster::journal_json
