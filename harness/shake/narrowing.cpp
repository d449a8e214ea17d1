#include "harness/shake/narrowing.hpp"

#include <utility>

namespace muster::shake {
namespace {

constexpr int tries_of_a_single = 2;

}  // namespace

Narrowing::Narrowing(Variation failing, Reports sham)
    : failing_(std::move(failing)),
      sham_(std::move(sham)),
      delay_microseconds_(failing_.delay_microseconds) {
  begin(Stage::ranks);
  advance();
}

/// Delaying an operation delays all that follow it, so the culprit is the last that still matters.
Variation Narrowing::question() const {
  Variation asked = failing_;
  asked.delay_microseconds = delay_microseconds_;
  const int first = (asked.*range()).first;
  asked.*range() = tries_single_ ? Range{first, first} : Range{first + (highest_ - first + 1) / 2};
  return asked;
}

void Narrowing::take(bool has_failed) {
  if (has_failed) {
    failing_ = question();
  } else if (!tries_single_) {
    highest_ = (question().*range()).first - 1;
  } else {
    ++passes_;
  }
  advance();
}

void Narrowing::begin(Stage stage) {
  stage_ = stage;
  passes_ = 0;
  highest_ = stage == Stage::ranks ? static_cast<int>(sham_.size()) - 1
                                   : most_of(sham_, &Report::items, failing_.ranks);
  if (Range& left = failing_.*range(); left.first == highest_) left.last = left.first;
}

void Narrowing::advance() {
  while ((failing_.*range()).is_single() || passes_ == tries_of_a_single) {
    if (stage_ == Stage::ranks) {
      begin(Stage::items);
    } else if (stage_ == Stage::items && failing_.delays() && !failing_.items.is_single()) {
      delay_microseconds_ = lengthened(failing_).delay_microseconds;
      begin(Stage::items_with_longer_delay);
    } else {
      stage_ = Stage::done;
      return;
    }
  }
  tries_single_ = (failing_.*range()).first >= highest_;
}

}  // namespace muster::shake
