#pragma once

#include "harness/plan/plan.hpp"
#include "harness/run/group.hpp"
#include "harness/run/switchboard.hpp"

namespace muster {

/// Makes the source that suits each group's program.
class Sources {
 public:
  explicit Sources(EventLoop& loop) : loop_(loop) {}

  Group::MakeSource maker(const Binary& binary, const Assignment& assignment);

 private:
  EventLoop& loop_;
  Switchboard switchboard_{loop_};
  int groups_ = 0;
};

}  // namespace muster
