#include "harness/cluster/launched_ranks.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <utility>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/run/gpu_locks.hpp"

namespace muster {
namespace {

using Way = event::Exited::Way;

/// By what Open MPI and MPICH print.
bool asked_for_abort(const std::string& output) {
  return output.find("MPI_ABORT was invoked") != std::string::npos ||
         output.find("called MPI_Abort") != std::string::npos;
}

bool tells_of_abort(const std::string& output) {
  return asked_for_abort(output) || output.find("MPI_ERRORS_ARE_FATAL") != std::string::npos;
}

bool is_clean(const event::Exited& exit) { return exit.code == 0 && exit.signal == 0; }

}  // namespace

LaunchedRanks::LaunchedRanks(LauncherSession& session, std::vector<KnownNode>& nodes,
                             Request request)
    : session_(session),
      nodes_(nodes),
      request_(std::move(request)),
      held_(variable(held_gpus_variable).value_or("")),
      agents_(
          session, request_.tasks,
          {[this](int rank, relay::ToRunner message) { take_message(rank, std::move(message)); },
           [this](int rank, bool silent, const std::string& why) { lose(rank, silent, why); }}) {}

bool LaunchedRanks::get_ready() {
  if (!agents_.is_complete()) return false;
  if (ranks_.empty()) {
    ranks_.resize(agents_.size());
    if (!request_.shares.empty()) find_nodes();
    lock_next_node();
  }
  return unlocked_.empty();
}

/// The launcher numbers the ranks, but each node must have as many as the plan has GPUs for.
void LaunchedRanks::find_nodes() {
  std::map<std::string, int> known;
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    known[nodes_[node].hello.node_id] = node;
    known[nodes_[node].hello.host] = node;
  }
  const std::string& launcher = session_.launcher().program;
  std::map<int, int> counts;
  for (int rank = 0; rank < agents_.size(); ++rank) {
    const relay::Hello& hello = agents_.hello(rank);
    const auto found = known.find(known.contains(hello.node_id) ? hello.node_id : hello.host);
    if (found == known.end())
      throw MachineError(launcher + " put a rank on " + hello.host + ", which it had not offered");
    const int node = ranks_[rank].node = found->second;
    const bool has_gpus = std::any_of(request_.locks.begin(), request_.locks.end(),
                                      [&](const Gpu& gpu) { return gpu.node == node; });
    if (has_gpus && hello.visible_gpus != nodes_[node].hello.visible_gpus) {
      throw MachineError(
          launcher + " gave a rank on " + host(rank) +
          " CUDA_VISIBLE_DEVICES=" + hello.visible_gpus.value_or("") + ", and the probe " +
          nodes_[node].hello.visible_gpus.value_or("") +
          ". Run within one allocation, and give no --launcher-arg that binds GPUs to tasks");
    }
    if (counts[node]++ == 0 && has_gpus) unlocked_.push_back(rank);
  }
  for (const auto& [node, ranks] : request_.shares) {
    if (counts[node] == ranks) continue;
    throw MachineError(launcher + " put " + counted(counts[node], "rank") + " on " +
                       nodes_[node].name + ", where the plan has " + std::to_string(ranks) +
                       ". Leave out the --launcher-arg that places them");
  }
  // Every runner locks node by node in this order, so that none deadlock.
  std::sort(unlocked_.begin(), unlocked_.end(),
            [this](int a, int b) { return agents_.hello(a).node_id > agents_.hello(b).node_id; });
}

void LaunchedRanks::lock_next_node() {
  if (unlocked_.empty()) return;
  relay::Lock lock{request_.locks, held_};
  std::erase_if(lock.gpus,
                [&](const Gpu& gpu) { return gpu.node != ranks_[unlocked_.back()].node; });
  agents_.send(unlocked_.back(), relay::encode(lock));
}

void LaunchedRanks::complete_world(WorldSetup& world) const {
  std::vector<int> node_by_rank;
  node_by_rank.reserve(ranks_.size());
  for (const Rank& rank : ranks_) node_by_rank.push_back(rank.node);
  world.spread_over(node_by_rank);
  world.output = session_.folder_token();
  world.master_port = agents_.hello(0).free_port;
  if (world.place_of(0).node_ranks == world.world_size) return;
  world.master_address = agents_.address(0);
  for (int rank = 1; world.master_address.empty() && rank < agents_.size(); ++rank)
    world.master_address = agents_.runners_address(rank);
}

/// The agent has the rest from the launcher.
Environment LaunchedRanks::base_environment() const {
  Environment base;
  if (const auto chosen = variable("NCCL_SOCKET_IFNAME")) base["NCCL_SOCKET_IFNAME"] = *chosen;
  return base;
}

Source& LaunchedRanks::open_source(const Program& program, Source::Sink sink, Observer observer) {
  program_ = program;
  observer_ = std::move(observer);
  source_ = std::make_unique<RelayedSource>(agents_, program.kind, std::move(sink));
  return *source_;
}

void LaunchedRanks::start(int rank, Launch launch, OutputSink output) {
  ranks_[rank].output = std::move(output);
  launch.environment[held_gpus_variable] = held_;
  std::error_code ignored;
  const relay::Start start{program_,
                           std::move(launch.command),
                           {launch.environment.begin(), launch.environment.end()},
                           std::filesystem::current_path(ignored),
                           request_.take_answer ? "" : session_.folder(),
                           session_.folder_token()};
  agents_.send(rank, relay::encode(start));
}

void LaunchedRanks::kill() {
  for (int rank = 0; rank < agents_.size(); ++rank)
    agents_.send(rank, relay::encode(relay::Kill{}));
}

std::string LaunchedRanks::host(int rank) const {
  return nodes_.empty() ? agents_.hello(rank).host : nodes_[ranks_[rank].node].name;
}

void LaunchedRanks::take_message(int rank, relay::ToRunner message) {
  const bool locking = !unlocked_.empty() && unlocked_.back() == rank;
  if (const auto* wait = std::get_if<relay::WaitsForGpu>(&message); wait != nullptr && locking)
    return request_.notice(waiting_words +
                           (" " + std::to_string(wait->index) + " of " + host(rank)));
  if (const auto* locked = std::get_if<relay::Locked>(&message); locked != nullptr && locking) {
    held_ = locked->held;
    unlocked_.pop_back();
    return lock_next_node();
  }
  if (!source_ || ranks_[rank].exit) throw protocol::ProtocolError("a message is out of turn");
  Rank& self = ranks_[rank];
  std::visit(
      Overloaded{
          [&](relay::Happened& happened) { take_event(rank, relay::unpack(std::move(happened))); },
          [&](relay::Output& output) { take_output(self, output.bytes); },
          [&](relay::Pid& pid) { self.pid = pid.pid; },
          [&](relay::FilePart& part) {
            if (!request_.take_answer) return take_file(rank, part);
            // A main may have added its rank to the name.
            if (part.name.starts_with(junit_of({}, rank).string()))
              request_.take_answer(rank, part.bytes);
          },
          [](auto&) { throw protocol::ProtocolError("a message is out of turn"); },
      },
      message);
}

void LaunchedRanks::take_output(Rank& self, const std::string& bytes) {
  constexpr std::size_t kept = 1024;
  if (self.output) self.output(bytes);
  const std::size_t old_size = self.last_output.size();
  self.last_output += bytes;
  const auto now_says = [&](std::string_view words) {
    const std::size_t from = old_size - std::min(old_size, words.size() - 1);
    return self.last_output.find(words, from) != std::string::npos;
  };
  if (now_says(" seconds before aborting")) self.abort_began = session_.now();
  // Before MPI_Init and after MPI_Finalize, Open MPI ends only the rank itself.
  if (now_says("] Local abort ")) self.abort_began.reset();
  self.last_output.erase(0, std::max(self.last_output.size(), kept) - kept);
}

/// Ranks that would have shared a file in a shared folder must not overwrite each other's.
void LaunchedRanks::take_file(int rank, relay::FilePart& part) {
  if (file_owners_.try_emplace(part.name, rank).first->second != rank) {
    const std::string name = part.name;
    part.name += ".rank-" + std::to_string(rank);
    if (part.last) request_.notice("several ranks wrote " + name + "; one is kept as " + part.name);
  }
  ranks_[rank].files.take(session_.folder(), part);
}

void LaunchedRanks::take_event(int rank, Event event) {
  Rank& self = ranks_[rank];
  const auto* exit = std::get_if<event::Exited>(&event);
  if (exit == nullptr) {
    // A command's failure may end the test, but only the exit behind it tells whose fault it was.
    const bool has_failed = std::holds_alternative<event::Failed>(event) || !self.held.empty();
    if (traits_of(program_.kind).is_one_test && has_failed)
      return self.held.push_back(std::move(event));
    return source_->take(rank, std::move(event));
  }
  self.exit = *exit;
  // Only the launcher can tell that a command has left MPI early.
  const bool has_left = traits_of(program_.kind).is_one_test && is_clean(*exit);
  if (has_left) agents_.hang_up(rank);
  const bool launcher_failed = has_left && launcher_fails_after_all();
  any_unseen_exit_ = any_unseen_exit_ || launcher_failed || exit->way == Way::by_launcher ||
                     exit->way == Way::vanished;
  std::optional<Time::duration> aborting_for;
  if (self.abort_began) aborting_for = session_.now() - *self.abort_began;
  observer_(rank, seen::Ended{.exit = *exit,
                              .asked_for_abort = asked_for_abort(self.last_output),
                              .loss = self.loss,
                              .aborting_for = aborting_for,
                              .launcher_failed = launcher_failed});
  for (Event& earlier : std::exchange(self.held, {})) source_->take(rank, std::move(earlier));
  source_->exited(rank, *exit);
}

/// Once every rank has exited with code 0, waits for Open MPI's verdict.
bool LaunchedRanks::launcher_fails_after_all() {
  const auto passed = [](const Rank& rank) { return rank.exit && is_clean(*rank.exit); };
  if (request_.take_answer || session_.launcher().kind != LauncherKind::open_mpi ||
      !std::all_of(ranks_.begin(), ranks_.end(), passed))
    return false;
  const auto exit = agents_.launcher().process().wait_for(std::chrono::seconds(10));
  return exit && !is_clean(*exit);
}

void LaunchedRanks::lose(int rank, bool silent, const std::string& why) {
  if (!source_) return;
  Rank& self = ranks_[rank];
  if (silent && !nodes_.empty() && !nodes_[self.node].loss) {
    nodes_[self.node].loss = "node " + host(rank) + " " + why + ": it has died, or is cut off";
    request_.notice(*nodes_[self.node].loss);
  }
  if (self.exit) return;
  self.loss = silent && !nodes_.empty() ? *nodes_[self.node].loss
                                        : "an agent on node " + host(rank) + " " + why;
  source_->take(rank, event::Disconnected{});
  const Way way = silent                             ? Way::node_lost
                  : tells_of_abort(self.last_output) ? Way::aborted
                                                     : Way::vanished;
  take_event(rank, event::Exited{.signal = SIGKILL, .way = way});
}

std::optional<LauncherFacts> LaunchedRanks::launcher() const {
  LauncherFacts facts{.ends_job_on_early_exit = session_.launcher().kind == LauncherKind::open_mpi};
  for (int rank = 0; rank < agents_.size(); ++rank) facts.hosts.push_back(host(rank));
  return facts;
}

/// An agent sends its rank's output ahead of each event, so only the launcher's is left to read.
void LaunchedRanks::read_output(int rank) {
  if (const std::string said = any_unseen_exit_ ? agents_.launcher().output_excerpt() : "";
      !said.empty())
    observer_(rank, seen::LauncherOutput{session_.launcher().program + " said:\n" + said});
}

}  // namespace muster
