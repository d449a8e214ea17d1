#include "harness/run/settings.hpp"

#include "core/trace/variables.hpp"

namespace muster {

Environment Settings::rank_variables() const {
  Environment all = variables;
  if (recording.collect) all[tracing::collect_variable] = *recording.collect;
  if (recording.replay) all[tracing::replay_variable] = *recording.replay;
  if (recording.iterations) all[tracing::replay_iterations_variable] = *recording.iterations;
  if (samples) all[tracing::iterations_variable] = std::to_string(*samples);
  for (const AxisOverride& given : axes) all[axes_variable] += given.text() + "\n";
  return all;
}

}  // namespace muster
