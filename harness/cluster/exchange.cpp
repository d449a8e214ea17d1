#include "harness/cluster/exchange.hpp"

#include <fcntl.h>

#include <fstream>
#include <thread>

#include "core/model/error.hpp"
#include "harness/cluster/agent.hpp"
#include "harness/cluster/relay.hpp"
#include "harness/run/output_folder.hpp"

namespace muster {

using namespace std::chrono_literals;

Exchange::Exchange(const LauncherOptions& options)
    : options_(options),
      launcher_(find_launcher(*options.name, options.arguments)),
      program_(std::filesystem::read_symlink(own_executable())),
      port_(reserve_port(options.listen)) {
  launcher_.environment[relay::secret_variable] = switchboard_.token() + ":" + proof_;
}

Exchange::~Exchange() {
  constexpr auto patience = 10s;
  const auto began = std::chrono::steady_clock::now();
  for (see_off_launchers();
       !leaving_.empty() && std::chrono::steady_clock::now() - began < patience;
       see_off_launchers()) {
    std::this_thread::sleep_for(2ms);
  }
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove(folder_ / folder_token(), ignored);
}

Exchange::Call Exchange::call(const Tasks& tasks, const Switchboard::Receiver& receiver) {
  see_off_launchers();
  const auto [rank_variable, size_variable] = task_variables(launcher_.kind);
  const AgentOrders orders{rank_variable,   size_variable, switchboard_.name(),  port_.port,
                           port_.addresses, ++crews_,      options_.node_timeout};
  std::vector<std::string> command = orders.words();
  command.insert(command.begin(), {program_, agent_subcommand});
  Call made{orders.crew, std::make_unique<LauncherRun>(launcher_, tasks, command)};
  switchboard_.expect(orders.crew, [this, receiver](const auto& greeting, auto channel) {
    send_without_delay(channel->fd());
    channel->send(relay::encode(relay::Welcome{proof_}));
    receiver(greeting, std::move(channel));
  });
  return made;
}

void Exchange::dismiss(Call call, bool stuck) {
  constexpr auto time_to_end = 5s;
  switchboard_.forget(call.crew);
  leaving_.push_back(
      {std::move(call.run), std::chrono::steady_clock::now() + (stuck ? 0s : time_to_end)});
  see_off_launchers();
}

void Exchange::see_off_launchers() {
  leaving_.remove_if([this](Leaving& one) {
    const bool ended = one.run->process().poll().has_value();
    if (ended) unlogged_ += one.run->output();
    if (!ended && std::chrono::steady_clock::now() >= one.deadline) {
      one.run->process().kill();
      one.deadline = AttentiveClock::Clock::time_point::max();
    }
    return ended;
  });
  if (folder_.empty() || unlogged_.empty()) return;
  std::ofstream(folder_ / launcher_log_name, std::ios::app) << std::exchange(unlogged_, {});
}

void Exchange::open_to_network() {
  if (!is_open_to_network()) switchboard_.open_to_network(std::move(port_.socket));
}

void Exchange::use_folder(const std::filesystem::path& folder) {
  folder_ = std::filesystem::absolute(folder);
  const std::filesystem::path mark = folder_ / folder_token();
  if (!Descriptor(::open(mark.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)))
    throw MachineError("cannot write " + mark.string() + ": " + last_error());
}

}  // namespace muster
