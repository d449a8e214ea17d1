#include "harness/supervise/observations.hpp"

#include <algorithm>

namespace muster {

void Observations::add(int rank, Observation observation, Time now) {
  constexpr std::size_t kept_bytes = 1 << 17;  // room for a sanitizer's report of a deep stack
  std::visit(Overloaded{
                 [&](seen::Printed& printed) {
                   auto& [tail, step_began] = output_.at(rank);
                   tail += printed.bytes;
                   if (tail.size() <= 2 * kept_bytes) return;
                   step_began -= std::min(step_began, tail.size() - kept_bytes);
                   tail.erase(0, tail.size() - kept_bytes);
                 },
                 [&](seen::Ended& ended) { endings_.at(rank).emplace(std::move(ended)).at = now; },
                 [&](seen::LauncherOutput& output) { launcher_output_ = std::move(output.text); },
             },
             observation);
}

void Observations::begin_step() {
  for (Output& output : output_) output.step_began = output.tail.size();
}

}  // namespace muster
