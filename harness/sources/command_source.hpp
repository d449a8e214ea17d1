#pragma once

#include "harness/sources/preloaded_source.hpp"

namespace muster {

/// Ranks that run any program. Its whole life is one test, and how it ends is the result.
class CommandSource : public PreloadedSource {
 public:
  explicit CommandSource(const SourceSetup& setup)
      : PreloadedSource(setup), test_(setup.program.tests.at(0)) {}

  void begin() override;
  void exited(int rank, event::Exited exit) override;

 private:
  void take(int rank, Process& process, Event event) override;

  event::SuiteOrder test_;
};

}  // namespace muster
