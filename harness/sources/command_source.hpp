#pragma once

#include "harness/sources/unpaced_source.hpp"

namespace muster {

/// Ranks that run any program. Its whole life is one test, and how it ends is all that it tells.
class CommandSource : public UnpacedSource {
 public:
  explicit CommandSource(const SourceSetup& setup)
      : UnpacedSource(setup.rank_count, setup.sink), test_(setup.program.tests.at(0)) {}

  void begin() override;
  void exited(int rank, event::Exited exit) override;

 private:
  event::SuiteOrder test_;
};

}  // namespace muster
