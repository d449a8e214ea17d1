#pragma once

// The journal's format. A field that is false, empty or absent is left out of the file.

#include <concepts>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

#include "harness/results/records.hpp"
#include "reporters/text/printable.hpp"

namespace muster::journal_json {

/// The library's conversions, with the exceptions below.
template <class T, class = void>
struct Serializer : nlohmann::adl_serializer<T> {};

template <class T>
struct Serializer<std::optional<T>> {
  static void to_json(auto& json, const std::optional<T>& value) { json = value.value(); }
  static void from_json(const auto& json, std::optional<T>& value) { json.get_to(value.emplace()); }
};

/// The library would cut 2.5 or 4294967298 down to 2.
template <std::integral T>
requires(!std::same_as<T, bool>) struct Serializer<T> : nlohmann::adl_serializer<T> {
  static void from_json(const auto& json, T& value) {
    const auto* natural = json.template get_ptr<const std::uint64_t*>();
    const auto* whole = json.template get_ptr<const std::int64_t*>();
    if (natural != nullptr ? !std::in_range<T>(*natural)
                           : whole == nullptr || !std::in_range<T>(*whole))
      throw std::out_of_range("a whole number is expected, within its range");
    nlohmann::adl_serializer<T>::from_json(json, value);
  }
};

template <>
struct Serializer<Standing::Kind> : nlohmann::adl_serializer<Standing::Kind> {
  static void from_json(const auto& json, Standing::Kind& kind) {
    kind = Standing::Kind{json.template get<std::uint8_t>()};
  }
};

template <>
struct Serializer<Axis::Kind> : nlohmann::adl_serializer<Axis::Kind> {
  static void from_json(const auto& json, Axis::Kind& kind) {
    kind = Axis::Kind{json.template get<std::uint8_t>()};
  }
};

template <>
struct Serializer<shake::Kind> : nlohmann::adl_serializer<shake::Kind> {
  static void from_json(const auto& json, shake::Kind& kind) {
    kind = shake::Kind{json.template get<std::uint8_t>()};
    if (kind > shake::Kind::blocks) throw std::out_of_range("a kind of variation is unknown");
  }
};

template <>
struct Serializer<shake::Variation> {
  static void to_json(auto& json, const shake::Variation& one) { json = shake::token_of(one); }
  static void from_json(const auto& json, shake::Variation& variation) {
    const auto known = shake::variation_of(json.template get<std::string>());
    if (!known) throw std::out_of_range("a token is unknown");
    variation = *known;
  }
};

/// JSON cannot hold bytes that are not UTF-8.
template <>
struct Serializer<std::string> : nlohmann::adl_serializer<std::string> {
  static void to_json(auto& json, const std::string& text) {
    adl_serializer::to_json(json, printable(text, std::string::npos));
  }
};

template <>
struct Serializer<Seconds> {
  static void to_json(auto& json, Seconds time) { json = time.count(); }
  static void from_json(const auto& json, Seconds& time) {
    time = Seconds(json.template get<double>());
  }
};

template <>
struct Serializer<Outcome> {
  static void to_json(auto& json, Outcome outcome) { json = name_of(outcome); }
  static void from_json(const auto& json, Outcome& outcome) {
    const auto known = outcome_named(json.template get<std::string>());
    if (!known) throw std::out_of_range("an outcome is unknown");
    outcome = *known;
  }
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                  std::uint64_t, double, std::allocator, Serializer>;

// The library's NLOHMANN_DEFINE_TYPE macros would write every field and require it when reading.
// These list the members in the same way. FIELDS(Note, file, line) stores `file` as "file".
#define FIELD(member) field(#member, v.member);
#define MEMBERS(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(FIELD, __VA_ARGS__))
#define FIELDS(Type, ...) \
  void fields(Type& v, auto&& field) { MEMBERS(__VA_ARGS__) }

FIELDS(ComputeCapability, major, minor)
FIELDS(Gpu, index, uuid, name, compute, memory_bytes, node, fabric, exclusive_process)
FIELDS(Link, nvlink, peer_access)
FIELDS(Node, name, links, driver_version, processor)
FIELDS(Machine, gpus, links, driver_version, topology_file, nodes, processor)
FIELDS(Shard, index, count, selection)
FIELDS(Manifest, muster_version, command, directory, commit, host, started, ranks, shared_gpus,
       seed, shuffle_seed, machine, versions, launcher, shard, entry, rerun_of, failures_left_out,
       series, started_nanoseconds, committed, against, gated)
FIELDS(Policy, fail_on_skip, allow_skip, allow_partial_skips, fail_on_flaky, binary)
FIELDS(CaseId, binary, name, world_size, repeat)
FIELDS(Note, file, line, text)
FIELDS(Axis, name, kind, declared, chosen)
FIELDS(Pairing, other, speedup, low, high)
FIELDS(Standing, kind, baseline, change, allowed, low, high, uncertain, of_mean, doubtful_mean)
FIELDS(MeasurementRecord, name, mode, samples, median, p95, spread, low, high, bytes, flops,
       bus_factor, peak_bytes_per_second, peak_flops_per_second, peak_memory, straggler, throttled,
       includes_launch, tolerance, pairing, gpu, processor, shared, process_medians, standing)
FIELDS(shake::Operation, name, place, stream, is_chosen, start, end, rank)
FIELDS(shake::Record, tried, left_out, unfenced, replay, as_it_ran, as_shaken)
FIELDS(shake::Settings, is_on, kinds, budget, spends_budget, replay)
FIELDS(ShakenBinary, binary, settings)
FIELDS(OpenFailure, info, variations, suspects, needs_all_streams, selection)
FIELDS(record::Opened, manifest, policy, strict_junit, empty_shard, expected, binary_policies,
       shaken, open_failures, has_shaken_before, unchecked, rechecked, selection)
FIELDS(record::Checked, group)
FIELDS(record::Planned, cases)

void fields(Properties::value_type& v, auto&& field) {
  field("name", v.first);
  field("value", v.second);
}
void fields(CaseInfo& v, auto&& field) {
  fields(v.id, field);
  MEMBERS(suite, sized, file, line, seed, outside_tests, quarantined_until, axes, baseline_left_out)
}
void fields(Suspect& v, auto&& field) {
  fields(static_cast<CaseInfo&>(v), field);
  MEMBERS(variations)
}
void fields(RankResult& v, auto&& field) {
  field("seconds", v.duration);
  MEMBERS(outcome, held_up, excused, cause, notes, properties, earlier, measurements, host, shaking)
}
void fields(Attempt& v, auto&& field) {
  field("case", v.case_index);
  field("attempt", v.number);
}
void fields(record::Began& v, auto&& field) {
  fields(v.attempt, field);
  MEMBERS(group)
}
void fields(record::Repeated& v, auto&& field) {
  field("case", v.case_index);
  MEMBERS(passes)
}
void fields(record::Noted& v, auto&& field) {
  fields(v.attempt, field);
  fields(v.note, field);
  MEMBERS(rank, shaking)
}
void fields(record::Ended& v, auto&& field) {
  fields(v.attempt, field);
  MEMBERS(ranks, rerun, superseded)
}
void fields(record::Closed& v, auto&& field) {
  field("seconds", v.duration);
  MEMBERS(signal, error, records)
}

#undef FIELDS
#undef MEMBERS
#undef FIELD

template <class T>
concept Listed = requires(T value) {
  fields(value, 0);
};

template <class T>
bool is_left_out(const T& value) {
  if constexpr (requires { value.empty(); }) return value.empty();
  if constexpr (requires { value.has_value(); }) return !value.has_value();
  if constexpr (std::same_as<T, bool>) return !value;
  return false;
}

template <Listed T>
struct Serializer<T> {
  static void to_json(Json& json, const T& value) {
    json = Json::object();
    // `fields` serves reading too, so it cannot take a const.
    fields(const_cast<T&>(value), [&](const char* name, const auto& field) {
      if (!is_left_out(field)) json[name] = field;
    });
  }
  static void from_json(const Json& json, T& value) {
    const auto& object = json.get_ref<const Json::object_t&>();
    if (const auto earlier = object.find("earlier"); earlier != object.end()) {
      // Reading nested attempts would recurse as deep as a damaged line goes.
      for (const Json& attempt : earlier->second)
        if (attempt.contains("earlier")) throw std::out_of_range("an attempt holds other attempts");
    }
    fields(value, [&](const char* name, auto& field) {
      if (const auto found = object.find(name); found != object.end()) found->second.get_to(field);
    });
  }
};

}  // namespace muster::journal_json
