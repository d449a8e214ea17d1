#include "harness/run/local_backend.hpp"

#include <deque>
#include <map>
#include <utility>

#include "harness/launch/timeout_clock.hpp"
#include "harness/run/gpu_locks.hpp"

namespace muster {
namespace {

class LocalRanks : public RankProcesses {
 public:
  LocalRanks(EventLoop& loop, RankListener& listener, int world_size, const std::vector<Gpu>& locks,
             LaunchBackend::Notice notice)
      : loop_(loop),
        listener_(listener),
        locks_(locks),
        notice_(std::move(notice)),
        exited_(world_size) {}

  bool get_ready() override {
    const auto now = std::chrono::steady_clock::now();
    if (refused_at_ && now - *refused_at_ < tick) return false;
    const Gpu* busy = locks_.advance();
    if (busy == nullptr) return true;
    if (!refused_at_) notice_(waiting_words + (" " + std::to_string(busy->index)));
    refused_at_ = now;
    return false;
  }

  Environment base_environment() const override { return inherited_environment(); }

  Source& open_source(const Program& program, Source::Sink sink, Observer observer) override {
    const KindTraits& traits = traits_of(program.kind);
    linked_ = traits.is_linked;
    observer_ = std::move(observer);
    source_ = traits.make_source(
        {loop_, listener_, program, 0, static_cast<int>(exited_.size()), std::move(sink)});
    return *source_;
  }

  void start(int rank, Launch launch, OutputSink output) override {
    const Descriptor pipe =
        output ? outputs_.try_emplace(rank, loop_, std::move(output)).first->second.take_write_end()
               : Descriptor();
    launch.output = pipe.get();
    launch.environment[held_gpus_variable] = locks_.held();
    source_->prepare(rank, launch);
    source_->started(rank, children_.emplace_back(launch).keeper_pid());
  }

  void read_output(int rank) override {
    if (outputs_.contains(rank)) outputs_.at(rank).read();
  }

  void notice_exits() override {
    for (int rank = 0; rank < static_cast<int>(children_.size()); ++rank) {
      const auto exit = exited_[rank] ? std::nullopt : children_[rank].poll();
      if (!exit) continue;
      exited_[rank] = true;
      while (outputs_.contains(rank) && outputs_.at(rank).read()) {
      }
      observer_(rank, seen::Ended{*exit});
      source_->exited(rank, *exit);
    }
  }

  void kill() override {
    for (Child& child : children_) child.kill();
  }

  std::optional<int> pid(int rank) const override {
    return linked_ ? source_->pid(rank) : children_[rank].command_pid();
  }

 private:
  EventLoop& loop_;
  RankListener& listener_;
  GpuLocks locks_;
  LaunchBackend::Notice notice_;
  std::optional<std::chrono::steady_clock::time_point> refused_at_;
  bool linked_ = false;
  Observer observer_;
  std::unique_ptr<Source> source_;
  std::map<int, OutputPipe> outputs_;  ///< by rank
  std::deque<Child> children_;
  std::vector<bool> exited_;
};

}  // namespace

std::unique_ptr<RankProcesses> LocalBackend::reserve(const Placement& placement,
                                                     const std::vector<Gpu>& locks, Notice notice) {
  return std::make_unique<LocalRanks>(loop_, listener_, placement.world_size, locks,
                                      std::move(notice));
}

}  // namespace muster
