#pragma once

#include "harness/run/site.hpp"
#include "harness/run/sources.hpp"

namespace muster {

/// This machine, on which the runner starts each rank by fork and exec.
class LocalSite : public Site {
 public:
  EventLoop& loop() override { return loop_; }
  std::unique_ptr<Crew> hire(const Placement& placement, const std::vector<Gpu>& locks,
                             Notice notice) override;

 private:
  EventLoop loop_;
  Sources sources_{loop_};
};

}  // namespace muster
