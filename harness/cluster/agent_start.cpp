// How an agent finds the runner, and gets out of the launcher's reach.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/cluster/agent.hpp"
#include "harness/cluster/network.hpp"
#include "harness/cluster/relay.hpp"
#include "harness/sources/rank_listener.hpp"

namespace muster {
namespace {

using namespace std::chrono_literals;

template <class T>
T number_in(const std::string& word) {
  if (const auto number = parse_number<T>(word)) return *number;
  throw UsageError("muster agent is for the runner to start, and the same version of it");
}

AgentOrders orders_in(const std::vector<std::string>& words) {
  if (words.size() != 7) number_in<int>("");
  return {words[0],
          words[1],
          words[2],
          number_in<int>(words[3]),
          split(words[4], ','),
          number_in<int>(words[5]),
          Seconds(number_in<double>(words[6]))};
}

std::string from_launcher(const std::string& name) {
  if (const auto value = variable(name.c_str())) return *value;
  throw MachineError("the launcher did not pass " + name + " to its task on " + host_name());
}

/// An abstract socket is found only on the runner's own machine.
Descriptor connect_locally(const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const AbstractAddress runner(name);
  if (::connect(socket.get(), runner.get(), runner.size) != 0) return {};
  return socket;
}

/// False unless the answer shows the other half of the secret.
bool greet(int socket, const protocol::Greeting& greeting, const std::string& proof) {
  constexpr std::size_t largest_welcome = 256;
  constexpr int patience_ms = 60'000;
  if (!write_all(socket, protocol::encode(greeting))) return false;
  protocol::FrameReader frames;
  try {
    for (pollfd answer{socket, POLLIN, 0}; ::poll(&answer, 1, patience_ms) > 0;) {
      std::array<char, largest_welcome> chunk;
      const ssize_t got = ::read(socket, chunk.data(), chunk.size());
      if (got <= 0) break;
      frames.feed({chunk.data(), static_cast<std::size_t>(got)});
      const auto body = frames.next(largest_welcome);
      if (!body) continue;
      const relay::ToAgent message = relay::decode_to_agent(*body);
      const auto* welcome = std::get_if<relay::Welcome>(&message);
      if (welcome == nullptr || !is_same_secret(welcome->proof, proof)) break;
      if (welcome->relay_version == relay::version) return true;
      throw MachineError(host_name() + " has another version of muster than the runner");
    }
  } catch (const protocol::ProtocolError&) {
    errno = EPROTO;
    return false;
  }
  errno = ECONNRESET;
  return false;
}

Descriptor find_runner(const AgentOrders& orders, const protocol::Greeting& greeting,
                       const std::string& proof) {
  if (Descriptor socket = connect_locally(orders.socket_name)) {
    if (greet(socket.get(), greeting, proof)) return socket;
    throw MachineError("the runner does not expect task " + std::to_string(greeting.rank));
  }
  // Such as a container bridge's, which every machine has. It would lead back here.
  std::vector<std::string> addresses = orders.addresses;
  for (const std::string& own : own_addresses()) std::erase(addresses, own);
  const auto began = std::chrono::steady_clock::now();
  for (bool knocked = false;; std::this_thread::sleep_for(50ms)) {
    Descriptor socket = connect_to_any(addresses, orders.port, 2s);
    if (socket && greet(socket.get(), greeting, proof)) return socket;
    const std::string failure = last_error();
    if (!std::exchange(knocked, true)) write_all(STDOUT_FILENO, relay::knock);
    if (std::chrono::steady_clock::now() - began < orders.node_timeout) continue;
    throw MachineError(host_name() + " cannot reach the runner on port " +
                       std::to_string(orders.port) + " of " + join(orders.addresses, " or ") +
                       ": " + failure + ". --listen chooses the address");
  }
}

/// mpirun ends a job by killing each task's process group. The task therefore only waits for a
/// child in a group of its own, which takes its death as SIGTERM and lives to tell how the rank
/// ended. Returns in that child.
void stand_behind_task(Descriptor& socket) {
  const int task = ::getpid();
  const int child = ::fork();
  if (child < 0) throw MachineError("cannot start an agent: " + last_error());
  if (child > 0) {
    socket = Descriptor();
    int status = 0;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    ::_exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
  }
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != task) ::_exit(1);
  const Descriptor nowhere(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) ::dup2(nowhere.get(), fd);
}

}  // namespace

std::vector<std::string> AgentOrders::words() const {
  // A launcher may lose an empty word.
  return {rank_variable,
          size_variable,
          socket_name,
          std::to_string(port),
          addresses.empty() ? "none" : join(addresses, ","),
          std::to_string(processes),
          decimal(node_timeout.count())};
}

std::string own_node_id() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code ignored;
  return join({boot, std::filesystem::read_symlink("/proc/self/ns/net", ignored), host_name()},
              " ");
}

int be_agent(const std::vector<std::string>& words) {
  const AgentOrders orders = orders_in(words);
  const std::vector<std::string> secret = split(from_launcher(relay::secret_variable), ':');
  ::unsetenv(relay::secret_variable);
  const int rank = number_in<int>(from_launcher(orders.rank_variable));
  const int tasks = number_in<int>(from_launcher(orders.size_variable));
  Descriptor socket = find_runner(
      orders, {.token = secret.at(0), .group = orders.processes, .rank = rank}, secret.at(1));
  send_without_delay(socket.get());
  const bool under_srun = orders.rank_variable.starts_with("SLURM_");
  const std::string slurm_name = under_srun ? variable("SLURMD_NODENAME").value_or("") : "";
  write_all(socket.get(),
            relay::encode(relay::Hello{tasks, own_node_id() + slurm_name,
                                       slurm_name.empty() ? host_name() : slurm_name,
                                       variable("CUDA_VISIBLE_DEVICES"),
                                       rank == 0 ? reserve_port({}).port : 0, processor_model()}));
  stand_behind_task(socket);
  return serve_runner(std::move(socket), rank, orders.node_timeout, under_srun);
}

}  // namespace muster
