#pragma once

#include "harness/run/launch_backend.hpp"
#include "harness/sources/kinds.hpp"

namespace muster {

/// This machine, on which the runner starts each rank by fork and exec.
class LocalBackend : public LaunchBackend {
 public:
  std::unique_ptr<RankProcesses> reserve(const Placement& placement, const std::vector<Gpu>& locks,
                                         Notice notice) override;

 private:
  EventLoop& loop_ = EventLoop::of_runner();
  RankListener listener_{loop_};
};

}  // namespace muster
