#include "core/trace/marks.hpp"

#include <algorithm>

namespace muster::tracing {

std::string name_and_stream(const Operation& operation) {
  return operation.name.text() + " on stream " + std::to_string(operation.stream);
}

std::string work_outside(const Timeline& timeline, const Operation& first, const Operation& last) {
  constexpr Nanoseconds slack = 5000;  // for the time stamps of different engines
  const std::string timed = " the timed stream " + std::to_string(last.stream);
  std::vector<Operation> all = timeline.operations;
  std::ranges::stable_sort(all, {}, &Operation::start);
  Nanoseconds latest = last.start + slack;
  std::string found;
  for (const Operation& one : all) {
    // What had ended before the first mark belongs to the set-up, or to the trial before.
    if (one.stream == last.stream || one.end <= first.start) continue;
    if (one.start < first.end - slack) return name_and_stream(one) + " does not wait for" + timed;
    if (one.end <= latest) continue;
    latest = one.end;
    found = name_and_stream(one) + " is not waited for by" + timed;
  }
  return found;
}

}  // namespace muster::tracing
