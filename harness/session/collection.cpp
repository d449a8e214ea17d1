#include "harness/session/collection.hpp"

#include "core/model/error.hpp"

namespace muster {

void Collection::require_a_recording(const RunState& state) const {
  if (folder_.empty() || recordings() != before_) return;
  if (state.so_far().verdict != Verdict::passed) return;
  throw MachineError("--collect saved nothing in " + folder_.string() +
                     ". Select a test that has a muster::Recorded");
}

Collection::Recordings Collection::recordings() const {
  Recordings found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    if (entry.path().extension() == ".rec") found[entry.path()] = entry.last_write_time(ignored);
  }
  return found;
}

}  // namespace muster
