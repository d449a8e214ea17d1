#include "core/model/needs.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

[[noreturn]] void refuse(const Need& need, const std::string& wanted) {
  throw UsageError("the need " + need.name + " takes " + wanted + ", not '" + need.value + "'");
}

int count_in(const Need& need, std::string_view text) {
  const auto count = parse_number<int>(text);
  if (!count || *count < 1 || *count > largest_world) {
    refuse(need, "a whole number from 1 to " + std::to_string(largest_world));
  }
  return *count;
}

int count_of(const Need& need) { return count_in(need, need.value); }

double amount_of(const Need& need) {
  const auto amount = parse_number<double>(need.value);
  if (!amount || *amount < 0) refuse(need, "a number of 0 or more");
  return *amount;
}

bool flag(const Need& need) {
  if (!need.value.empty()) refuse(need, "no value");
  return true;
}

void set_ranks(Needs& needs, const Need& need) {
  needs.ranks.clear();
  for (const std::string& size : split(need.value, ',')) needs.ranks.insert(count_in(need, size));
  if (needs.ranks.empty()) refuse(need, "one or more world sizes");
}

void raise_multiple(Needs& needs, const Need& need) {
  const long long both = std::lcm<long long, long long>(needs.ranks_multiple_of, count_of(need));
  needs.ranks_multiple_of = static_cast<int>(std::min<long long>(both, largest_world + 1));
}

void raise_compute(Needs& needs, const Need& need) {
  const auto parts = split(need.value, '.');
  const auto major = parts.empty() ? std::nullopt : parse_number<int>(parts[0]);
  const auto minor = parts.size() == 2 ? parse_number<int>(parts[1]) : 0;
  // 90 for 9.0 would skip the test on every GPU for ever.
  if (parts.size() > 2 || !major || !minor || *major < 1 || *major >= 30 || *minor < 0) {
    refuse(need, "a compute capability such as 9.0");
  }
  needs.min_compute = std::max(needs.min_compute, std::optional(ComputeCapability{*major, *minor}));
  needs.gpu = true;
}

void set_variable(Needs& needs, const Need& need) {
  const std::size_t equals = need.value.find('=');
  if (equals == 0 || equals == std::string::npos) refuse(need, "NAME=VALUE");
  needs.env[need.value.substr(0, equals)] = need.value.substr(equals + 1);
}

void add_label(Needs& needs, const Need& need) {
  if (need.value.empty()) refuse(need, "a name");
  needs.labels.insert(need.value);
}

void set_axis(Needs& needs, const Need& need) {
  Axis axis = parse_axis(need.value);
  const auto same = std::find_if(needs.axes.begin(), needs.axes.end(),
                                 [&](const Axis& one) { return one.name == axis.name; });
  (same == needs.axes.end() ? needs.axes.emplace_back() : *same) = std::move(axis);
  count_points(needs.axes);
}

using Setter = void (*)(Needs&, const Need&);

const std::map<std::string, Setter>& setters() {
  static const std::map<std::string, Setter> table = {
      {"ranks", set_ranks},
      {"min_ranks",
       [](Needs& n, const Need& v) { n.min_ranks = std::max(n.min_ranks, count_of(v)); }},
      {"max_ranks",
       [](Needs& n, const Need& v) {
         n.max_ranks = std::min(n.max_ranks.value_or(largest_world), count_of(v));
       }},
      {"ranks_multiple_of", raise_multiple},
      {"min_nodes",
       [](Needs& n, const Need& v) { n.min_nodes = std::max(n.min_nodes, count_of(v)); }},
      {"gpu", [](Needs& n, const Need& v) { n.gpu = flag(v); }},
      {"nccl", [](Needs& n, const Need& v) { n.gpu = n.nccl = flag(v); }},
      {"gpus_per_rank",
       [](Needs& n, const Need& v) {
         n.gpus_per_rank = count_of(v);
         n.gpu = true;
       }},
      {"own_gpu", [](Needs& n, const Need& v) { n.gpu = n.own_gpu = flag(v); }},
      {"nvlink", [](Needs& n, const Need& v) { n.gpu = n.nvlink = flag(v); }},
      {"peer_access", [](Needs& n, const Need& v) { n.gpu = n.peer_access = flag(v); }},
      {"min_compute", raise_compute},
      {"min_memory_gib",
       [](Needs& n, const Need& v) {
         n.min_memory_gib = std::max(n.min_memory_gib, amount_of(v));
         n.gpu = true;
       }},
      {"env", set_variable},
      {"exclusive", [](Needs& n, const Need& v) { n.exclusive = flag(v); }},
      {"fresh_process", [](Needs& n, const Need& v) { n.fresh_process = flag(v); }},
      {"timeout", [](Needs& n, const Need& v) { n.timeout = Seconds(amount_of(v)); }},
      {"label", add_label},
      {"axis", set_axis},
  };
  return table;
}

int lower_bound_on_ranks(const Needs& needs) {
  const bool pair = needs.nccl || ((needs.nvlink || needs.peer_access) && needs.gpus_per_rank == 1);
  return std::max({needs.min_ranks, needs.min_nodes, pair ? 2 : 1});
}

}  // namespace

void Needs::add(const Need& need) {
  const auto setter = setters().find(need.name);
  if (setter == setters().end()) {
    std::vector<std::string> known;
    for (const auto& entry : setters()) known.push_back(entry.first);
    throw UsageError("unknown need '" + need.name + "'. The needs are " + join(known, ", "));
  }
  setter->second(*this, need);
}

int Needs::smallest_world() const {
  const int multiples = (lower_bound_on_ranks(*this) + ranks_multiple_of - 1) / ranks_multiple_of;
  return multiples * ranks_multiple_of;
}

bool Needs::allow_world(int size) const {
  return size >= smallest_world() && size <= max_ranks.value_or(largest_world) &&
         size % ranks_multiple_of == 0;
}

std::vector<Need> parse_needs(std::string_view list) {
  std::vector<Need> needs;
  for (const std::string& piece : split(list, ',')) {
    const std::string word(trim(piece));
    if (word.empty()) continue;
    if (!needs.empty() && std::isdigit(static_cast<unsigned char>(word.front())) != 0) {
      needs.back().value += "," + word;
      continue;
    }
    const std::size_t equals = word.find('=');
    needs.push_back(
        {word.substr(0, equals), equals == std::string::npos ? "" : word.substr(equals + 1)});
  }
  Needs checked;
  for (const Need& need : needs) checked.add(need);
  return needs;
}

}  // namespace muster
