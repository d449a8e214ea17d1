#include "harness/cluster/cluster.hpp"

#include <algorithm>
#include <set>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/topology/probe.hpp"

namespace muster {
namespace {

/// The host without "user@" and without its domain.
std::string short_name(const std::string& host) {
  const std::string name = host.substr(host.find('@') + 1);
  const bool numeric = name.find_first_not_of("0123456789.") == std::string::npos;
  return numeric ? name : name.substr(0, name.find('.'));
}

std::vector<NodeShare> shares_of(const Placement& placement) {
  if (!placement.shares.empty()) return placement.shares;
  return {{0, placement.world_size}};
}

}  // namespace

std::vector<std::string> launchers_names(const std::vector<SeenNode>& nodes,
                                         std::vector<std::string> given,
                                         const std::vector<std::string>& own) {
  std::vector<std::string> names(nodes.size());
  const auto match = [&](const auto& fits) {
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const auto found = std::find_if(given.begin(), given.end(), [&](const std::string& name) {
        return names[at].empty() && fits(nodes[at], short_name(name));
      });
      if (found == given.end()) continue;
      names[at] = *found;
      given.erase(found);
    }
  };
  match([&](const SeenNode& node, const std::string& name) {
    if (!node.address.empty()) return name == node.address;
    return name == "localhost" || name.starts_with("127.") ||
           std::count(own.begin(), own.end(), name) > 0;
  });
  match(
      [](const SeenNode& node, const std::string& name) { return name == short_name(node.host); });
  // Launchers keep the order that they were given, but may put their own machine first.
  match([](const SeenNode& node, const std::string&) { return !node.address.empty(); });
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (names[at].empty()) names[at] = nodes[at].host;
  }
  return names;
}

void Cluster::name_nodes(const AgentConnections& agents) {
  std::vector<SeenNode> seen;
  std::set<std::string> ids;
  for (int task = 0; task < agents.size(); ++task) {
    if (!ids.insert(agents.hello(task).node_id).second) continue;
    seen.push_back({agents.hello(task).host, agents.address(task)});
  }
  const LauncherCall& launcher = session_.launcher();
  if (std::ssize(seen) < agents.size()) {
    throw MachineError(launcher.program + " was asked for " + counted(agents.size(), "node") +
                       ", and has " + std::to_string(seen.size()));
  }
  // Slurm's agents report the name that Slurm uses.
  const auto given =
      launcher.kind == LauncherKind::slurm ? std::vector<std::string>() : hosts_given_to(launcher);
  const std::vector<std::string> names = launchers_names(seen, given, own_addresses());
  for (int task = 0; task < agents.size(); ++task)
    nodes_.push_back({names[task], agents.hello(task)});
  only_here_ = seen.size() == 1 && seen.front().address.empty();
}

Machine Cluster::survey(const std::optional<Machine>& each, Seconds probe_limit) {
  const std::optional<int> count = session_.options().nodes;
  if (count > 1) session_.open_to_network();
  RemoteCommand remote{{own_path(), probe_subcommand, "{junit}"}};
  remote.limit = probe_limit;
  remote.as_ranks = false;
  if (each) remote.command.clear();
  const std::vector<Answer> answers =
      run_remotely(remote, {.tasks = {.nodes = count}},
                   [this](const AgentConnections& agents) { name_nodes(agents); });

  std::vector<std::string> names;
  names.reserve(nodes_.size());
  for (const KnownNode& node : nodes_) names.push_back(node.name);
  // Report a probe that failed, rather than one that was cut short because of it.
  for (const bool ended : {true, false}) {
    for (std::size_t at = 0; at < answers.size(); ++at) {
      const Captured& how = answers[at].how;
      if (how.succeeded() || how.exit.has_value() != ended) continue;
      throw MachineError("on " + names[at] + ": the GPU probe " + how.describe(probe_limit));
    }
  }
  std::vector<Machine> machines(each ? names.size() : 0, each.value_or(Machine{}));
  for (std::size_t at = 0; at < answers.size(); ++at) {
    try {
      machines.push_back(machine_from_probe(answers[at].file));
    } catch (const MachineError& error) {
      throw MachineError("on " + names[at] + ": " + error.what());
    }
  }
  // On the runner's own machine mpirun starts no step, and the runner's GPUs are the user's choice.
  if (session_.job() && (!only_here_ || session_.launcher().kind == LauncherKind::slurm)) {
    for (std::size_t at = 0; at < answers.size(); ++at) {
      require_all_gpus(*session_.job(), nodes_[at].hello.host,
                       static_cast<int>(machines[at].gpus.size()));
    }
  }
  for (std::size_t at = 0; at < machines.size(); ++at)
    machines[at].processor = nodes_[at].hello.processor;
  return cluster_of(names, machines);
}

LaunchedRanks::Request Cluster::request_for(const Placement& placement) const {
  LaunchedRanks::Request request{.shares = shares_of(placement)};
  for (const auto& [node, ranks] : request.shares)
    request.tasks.hosts.push_back({nodes_.at(node).name, ranks});
  request.tasks.only_here = only_here_ && !session_.options().nodes;
  return request;
}

std::unique_ptr<RankProcesses> Cluster::reserve(const Placement& placement,
                                                const std::vector<Gpu>& locks, Notice notice) {
  LaunchedRanks::Request request = request_for(placement);
  request.locks = locks;
  request.notice = std::move(notice);
  return std::make_unique<LaunchedRanks>(session_, nodes_, std::move(request));
}

std::optional<std::string> Cluster::obstacle(const Placement& placement) const {
  for (const NodeShare& share : shares_of(placement)) {
    const KnownNode& node = nodes_.at(share.node);
    if (node.loss) return "it needs node " + node.name + ", which was lost before it";
  }
  return std::nullopt;
}

std::vector<Cluster::Answer> Cluster::run_on_ranks(const RemoteCommand& remote,
                                                   const Placement& placement) {
  return run_remotely(remote, request_for(placement), [](const AgentConnections&) {});
}

}  // namespace muster
