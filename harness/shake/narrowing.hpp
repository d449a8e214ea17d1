#pragma once

// Bisects a variation that fails a test, down to the one rank and item that it needs.

#include <cstdint>

#include "harness/shake/variations.hpp"

namespace muster::shake {

class Narrowing {
 public:
  /// `sham` holds the reports of its sham, which ran to the end and so has counted all items.
  Narrowing(Variation failing, Reports sham);

  bool is_done() const { return stage_ == Stage::done; }
  /// The variation to try next.
  Variation question() const;
  void take(bool has_failed);
  /// The narrowest that has failed.
  const Variation& result() const { return failing_; }

 private:
  /// Each finds the last rank or item from which on the test still fails, and tries that one alone.
  enum class Stage : std::uint8_t {
    ranks,
    items,
    items_with_longer_delay,  ///< for short delays that fail the test only as they add up
    done
  };

  Range Variation::*range() const {
    return stage_ == Stage::ranks ? &Variation::ranks : &Variation::items;
  }
  void begin(Stage stage);
  void advance();

  Variation failing_;
  Reports sham_;
  int delay_microseconds_;
  Stage stage_ = Stage::ranks;
  int highest_ = 0;  ///< that the range may yet start at
  bool tries_single_ = false;
  int passes_ = 0;  ///< of the single one
};

}  // namespace muster::shake
