#pragma once

#include "harness/sources/unpaced_source.hpp"

namespace muster {

/// Ranks that run any program. Its whole life is one test, and how it ends is all that it tells.
class CommandSource : public UnpacedSource {
 public:
  CommandSource(int world_size, event::SuiteOrder test, Sink sink)
      : UnpacedSource(world_size, std::move(sink)), test_(std::move(test)) {}

  void begin() override;
  void exited(int rank, event::Exited exit) override;

 private:
  event::SuiteOrder test_;
};

}  // namespace muster
