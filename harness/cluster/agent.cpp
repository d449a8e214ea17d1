#include "harness/cluster/agent.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "harness/cluster/pmi_proxy.hpp"
#include "harness/cluster/returned_files.hpp"
#include "harness/launch/output_pipe.hpp"
#include "harness/launch/sockets.hpp"
#include "harness/launch/timeout_clock.hpp"
#include "harness/run/gpu_locks.hpp"
#include "harness/sources/kinds.hpp"
#include "harness/supervise/launcher_blame.hpp"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// With more unsent bytes than this, the agent stops reading the rank's output.
constexpr std::size_t most_backlog = 1 << 20;
/// The rank that called MPI_Abort exits by itself just after the launcher has begun to end the job.
constexpr auto time_to_exit = 500ms;

class Agent {
 public:
  Agent(Descriptor socket, int rank, Seconds node_timeout, bool under_srun)
      : rank_(rank),
        node_timeout_(node_timeout),
        under_srun_(under_srun),
        runner_(loop_, std::move(socket)) {
    loop_.on_signal([this](int signal) {
      if (signal == SIGTERM && !terminated_at_) terminated_at_ = Clock::now();
    });
    for (const int signal : {SIGCHLD, SIGTERM}) loop_.catch_signal(signal);
    runner_.when_readable([this] { receive(); });
  }

  int run() {
    while (!done_) {
      try {
        loop_.run_for(child_ || locking_ ? std::min<Clock::duration>(tick, heartbeat_)
                                         : heartbeat_);
        advance();
      } catch (const MachineError& error) {
        tell(relay::NodeError{error.what()});
        locking_ = false;
      }
      flush();
    }
    // The GPU locks and the output folder must outlive the rank.
    if (child_) {
      child_->kill();
      child_->wait_for(5s);
    }
    return 0;
  }

 private:
  void tell(const relay::ToRunner& message) { unsent_ += relay::encode(message); }

  void flush() {
    if (!unsent_.empty()) runner_.send(std::exchange(unsent_, {}));
  }

  void receive() {
    done_ = runner_.read() == Channel::Got::end;
    while (const auto body = runner_.next()) {
      relay::ToAgent message = relay::decode_to_agent(*body);
      std::visit(Overloaded{
                     [](relay::Welcome&) {},
                     [&](relay::Lock& lock) {
                       ::setenv(held_gpus_variable, lock.held.c_str(), 1);
                       locks_.emplace(lock.gpus);
                       locking_ = true;
                     },
                     [&](relay::Start& start) { this->start(std::move(start)); },
                     [&](Order& order) {
                       if (child_) source_->broadcast(order);
                     },
                     [&](relay::AskForStacks&) {
                       if (child_) source_->ask_for_stacks(0);
                     },
                     [&](relay::Suspend& order) {
                       if (child_) source_->suspend(order.is_suspended);
                     },
                     [&](relay::Kill&) {
                       told_to_kill_ = true;
                       if (child_) child_->kill();
                     },
                 },
                 message);
    }
  }

  void start(relay::Start start) {
    output_.emplace(loop_,
                    [this](std::string_view bytes) { tell(relay::Output{std::string(bytes)}); });
    const Descriptor into_log = output_->take_write_end();
    Launch launch{std::move(start.command), inherited_environment(), into_log.get()};
    pmi_.emplace(loop_, launch);
    launch.environment.emplace("OMPI_MCA_opal_abort_delay", std::to_string(abort_delay.count()));
    for (std::string& word : launch.command) fill_in_output(word, start);
    for (auto& [name, value] : start.variables)
      fill_in_output(launch.environment[name] = value, start);
    if (::chdir(start.directory.c_str()) != 0) {
      tell(relay::Output{"muster: " + host_name() + " has no " + start.directory +
                         ", so this rank starts elsewhere\n"});
      if (std::string& program = launch.command.at(0); program.find('/') != std::string::npos)
        program = (std::filesystem::path(start.directory) / program).lexically_normal();
    }
    kind_ = &traits_of(start.program.kind);
    source_ = kind_->make_source({loop_, listener_, start.program, rank_, 1,
                                  [this](int, Event event) { relay_event(std::move(event)); }});
    source_->abandon();  // the runner buffers events by step
    source_->prepare(0, launch);
    source_->started(0, child_.emplace(launch).keeper_pid());
    source_->begin();
  }

  void relay_event(Event event) {
    const bool is_from_rank = !std::holds_alternative<event::Exited>(event) &&
                              !std::holds_alternative<event::Disconnected>(event);
    // Without an agent, the launcher would have killed the rank before this event.
    if (!kind_->is_one_test && is_from_rank &&
        (pmi_->abort_code() || (terminated_at_ && std::holds_alternative<event::Finished>(event))))
      return;
    output_->read();  // what was printed before the event belongs to its step
    tell(relay::pack(std::move(event)));
  }

  void fill_in_output(std::string& text, const relay::Start& start) {
    const std::string& token = start.output_token;
    for (std::size_t at = 0; (at = text.find(token, at)) != std::string::npos;) {
      if (!folder_) folder_.emplace(start, rank_, !peer_address(runner_.fd()).empty());
      text.replace(at, token.size(), folder_->path());
    }
  }

  void advance() {
    const auto now = Clock::now();
    if (now >= next_heartbeat_) {
      next_heartbeat_ = now + heartbeat_;
      tell(relay::Heartbeat{});
      done_ = done_ || is_unanswered(runner_.fd(), node_timeout_);
    }
    if (locking_) take_locks();
    if (child_) watch_rank(now);
    if (terminated_at_ && !child_ && unsent_.empty() && runner_.backlog() == 0)
      done_ = done_ || !source_ || now - *terminated_at_ > node_timeout_;
  }

  void take_locks() {
    const Gpu* busy = locks_->advance();
    locking_ = busy != nullptr;
    if (busy == nullptr) tell(relay::Locked{locks_->held()});
    // Not at the first refusal, since the previous group may be about to release the GPU.
    if (busy != nullptr && ++refusals_ == 5) tell(relay::WaitsForGpu{busy->index});
  }

  void watch_rank(Clock::time_point now) {
    source_->on_time();
    if (pmi_->aborted() || (terminated_at_ && now - *terminated_at_ > time_to_exit)) child_->kill();
    const bool congested = runner_.backlog() > most_backlog;
    output_->pause(congested);
    if (congested && !child_->poll()) return;
    if (!told_pid_) {
      const auto pid = kind_->is_linked ? source_->pid(0) : child_->command_pid();
      told_pid_ = pid.has_value();
      if (pid) tell(relay::Pid{*pid});
    }
    const auto exit = child_->poll();
    if (!exit) return;
    if (!exited_at_) exited_at_ = now;
    if (!may_be_killed_by_slurm(*exit) || now - *exited_at_ > time_to_exit) report(*exit);
  }

  /// Slurm signals a job's processes one by one, so the rank may die before the agent's SIGTERM
  /// comes. A command's SIGKILL is reported at once: only its time shows that it was the first.
  bool may_be_killed_by_slurm(event::Exited exit) const {
    if (!under_srun_ || terminated_at_ || told_to_kill_) return false;
    return exit.signal == SIGTERM || (exit.signal == SIGKILL && !kind_->is_one_test);
  }

  /// Sends the remaining output and the files, and then the exit.
  void report(event::Exited exit) {
    while (output_->read()) {
    }
    while (folder_) {
      flush();
      if (runner_.backlog() > most_backlog) return;
      if (const auto part = folder_->next_part()) {
        tell(*part);
      } else {
        folder_.reset();
      }
    }
    if (const auto code = pmi_->abort_code()) {
      exit = {.code = *code, .way = event::Exited::Way::aborted};
    } else if (terminated_at_ && exit.code == 0 &&
               (exit.signal == 0 || exit.signal == SIGKILL || exit.signal == SIGTERM)) {
      exit = {.signal = SIGKILL, .way = event::Exited::Way::by_launcher};
    } else if (kind_->is_one_test && exit.code == 0 && exit.signal == 0 && pmi_->in_mpi()) {
      // Its peers would wait for ever, since the launcher sees only the agent.
      exit = {.signal = SIGKILL, .way = event::Exited::Way::left_mpi};
    }
    child_.reset();
    source_->exited(0, exit);
  }

  int rank_;
  Seconds node_timeout_;
  Clock::duration heartbeat_ =
      duration_cast<Clock::duration>(std::min<Seconds>(1s, node_timeout_ / 5));
  bool under_srun_;
  EventLoop loop_;
  Channel runner_;
  RankListener listener_{loop_};
  std::string unsent_;
  Clock::time_point next_heartbeat_;
  std::optional<Clock::time_point> terminated_at_;  ///< when the launcher sent SIGTERM
  bool done_ = false;

  std::optional<GpuLocks> locks_;
  bool locking_ = false;
  int refusals_ = 0;

  std::optional<NodeOutput> folder_;
  std::optional<OutputPipe> output_;
  std::optional<PmiProxy> pmi_;
  const KindTraits* kind_ = nullptr;
  bool told_pid_ = false;
  bool told_to_kill_ = false;
  std::optional<Clock::time_point> exited_at_;
  std::unique_ptr<Source> source_;
  std::optional<Child> child_;
};

}  // namespace

int serve_runner(Descriptor socket, int rank, Seconds node_timeout, bool under_srun) {
  return Agent(std::move(socket), rank, node_timeout, under_srun).run();
}

}  // namespace muster
