#include "harness/trace/alignment.hpp"
#include "reporters/data/json_text.hpp"

namespace muster::tracing {
namespace {

using nlohmann::ordered_json;

ordered_json kernel_json(const KernelId& id, const ordered_json& more) {
  ordered_json json = {{"name", id.name.text()}, {"grid", id.grid}, {"block", id.block}};
  json.update(more);
  return json;
}

ordered_json times_json(const KernelTimes& times) {
  const auto quartiles = [](const Spread& time) {
    return ordered_json{{"median", time.median}, {"p25", time.low}, {"p75", time.high}};
  };
  return {{"range", times.range.text()},
          {"duration", quartiles(times.duration)},
          {"end", quartiles(times.end)}};
}

ordered_json side_json(const Side& side) {
  ordered_json unmatched = ordered_json::array();
  for (const auto& [id, range, calls, time] : side.unmatched)
    unmatched.push_back(
        kernel_json(id, {{"range", range.text()}, {"calls", calls}, {"time", time}}));
  return {{"name", side.name},
          {"iterations", side.iterations},
          {"matched_percent", 100 * side.matched_share},
          {"notes", side.notes},
          {"unmatched", std::move(unmatched)}};
}

std::string one_alignment(const Alignment& one, const std::string& fault) {
  const auto percent = [&](double share) {
    return one.kernels.empty() ? ordered_json() : ordered_json(100 * share);
  };
  JsonListWriter kernels({{"fault", fault.empty() ? ordered_json() : ordered_json(fault)},
                          {"error_percent", percent(one.error)},
                          {"bias_percent", percent(one.bias)},
                          {"end_error_percent", percent(one.end_error)},
                          {"correlation", or_null(one.correlation)},
                          {"reference", side_json(one.reference)},
                          {"target", side_json(one.target)},
                          {"kernels", ordered_json::array()}});
  for (const auto& [id, reference, target, calls] : one.kernels) {
    kernels.add(kernel_json(
        id,
        {{"calls", calls}, {"reference", times_json(reference)}, {"target", times_json(target)}}));
  }
  return kernels.finish();
}

}  // namespace

std::string alignment_json(const std::vector<Alignment>& alignments, const Limits& limits) {
  JsonListWriter list({{"format", alignment_format},
                       {"verdict", all_agree(alignments, limits) ? "passed" : "failed"},
                       {"tolerance_percent", 100 * limits.tolerance},
                       {"min_match_percent", 100 * limits.least_match},
                       {"alignments", ordered_json::array()}});
  for (const Alignment& one : alignments) list.add_text(one_alignment(one, one.fault(limits)));
  return list.finish();
}

}  // namespace muster::tracing
