// An agent's start-up: it connects to the runner, and leaves the process group of its task.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/cluster/agent.hpp"
#include "harness/cluster/relay.hpp"
#include "harness/sources/rank_listener.hpp"

namespace muster {
namespace {

using namespace std::chrono_literals;

template <class T>
T parse_argument(const std::string& word) {
  if (const auto number = parse_number<T>(word)) return *number;
  throw UsageError("muster agent is for the runner to start, and the same version of it");
}

AgentArguments parse_arguments(const std::vector<std::string>& words) {
  if (words.size() != 7) parse_argument<int>("");
  return {words[0],
          words[1],
          words[2],
          parse_argument<int>(words[3]),
          split(words[4], ','),
          parse_argument<int>(words[5]),
          Seconds(parse_argument<double>(words[6]))};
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

/// Sends the greeting. Returns an error unless the runner answers with the proof.
std::error_code greet(int socket, const protocol::Greeting& greeting, const std::string& proof) {
  constexpr std::size_t largest_welcome = 256;
  if (!write_all(socket, protocol::encode(greeting))) return {errno, std::generic_category()};
  EventLoop loop;
  Channel runner(loop, Descriptor(::fcntl(socket, F_DUPFD_CLOEXEC, 0)));
  bool closed = false;
  runner.when_readable([&] { closed = runner.read() == Channel::Got::end; });
  try {
    std::optional<std::string_view> body;
    loop.run_until([&] { return (body = runner.next(largest_welcome)) || closed; }, 60s);
    if (!body) return std::make_error_code(std::errc::connection_reset);
    const relay::ToAgent message = relay::decode_to_agent(*body);
    const auto* welcome = std::get_if<relay::Welcome>(&message);
    if (welcome == nullptr || !is_same_secret(welcome->proof, proof))
      return std::make_error_code(std::errc::connection_reset);
    if (welcome->relay_version == relay::version) return {};
  } catch (const protocol::ProtocolError&) {
    return std::make_error_code(std::errc::protocol_error);
  }
  throw MachineError(host_name() + " has another version of muster than the runner");
}

Descriptor find_runner(const AgentArguments& arguments, const protocol::Greeting& greeting,
                       const std::string& proof) {
  if (Descriptor socket = connect_locally(arguments.socket_name)) {
    if (!greet(socket.get(), greeting, proof)) return socket;
    throw MachineError("the runner does not expect task " + std::to_string(greeting.rank));
  }
  // An address that both machines have, such as a container bridge's, would lead back to this one.
  std::vector<std::string> addresses = arguments.addresses;
  for (const std::string& own : own_addresses()) std::erase(addresses, own);
  const auto began = std::chrono::steady_clock::now();
  for (bool asked = false;; std::this_thread::sleep_for(50ms)) {
    std::error_code failure;
    Descriptor socket = connect_to_any(addresses, arguments.port, 2s, failure);
    if (socket) failure = greet(socket.get(), greeting, proof);
    if (!failure) return socket;
    if (!std::exchange(asked, true)) write_all(STDOUT_FILENO, relay::listen_request);
    if (std::chrono::steady_clock::now() - began < arguments.node_timeout) continue;
    throw MachineError(host_name() + " cannot reach the runner on port " +
                       std::to_string(arguments.port) + " of " + join(arguments.addresses, " or ") +
                       ": " + failure.message() + ". --listen chooses the address");
  }
}

/// mpirun ends a job by killing each task's process group. So the task forks and only waits, and
/// the agent goes on in the child, in a new group. The child gets SIGTERM when the task dies, and
/// can still report how the rank ended. Returns only in the child.
void fork_out_of_task(Descriptor& socket) {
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

/// Equal in all processes of one node.
std::string own_node_id() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code ignored;
  return join({boot, std::filesystem::read_symlink("/proc/self/ns/net", ignored), host_name()},
              " ");
}

}  // namespace

std::vector<std::string> AgentArguments::words() const {
  // Some launchers drop an empty argument, hence "none".
  return {rank_variable,
          size_variable,
          socket_name,
          std::to_string(port),
          addresses.empty() ? "none" : join(addresses, ","),
          std::to_string(launch_id),
          decimal(node_timeout.count())};
}

int run_agent(const std::vector<std::string>& words) {
  const AgentArguments arguments = parse_arguments(words);
  const std::vector<std::string> secret = split(from_launcher(relay::secret_variable), ':');
  ::unsetenv(relay::secret_variable);
  const int rank = parse_argument<int>(from_launcher(arguments.rank_variable));
  const int tasks = parse_argument<int>(from_launcher(arguments.size_variable));
  Descriptor socket = find_runner(
      arguments, {.token = secret.at(0), .group = arguments.launch_id, .rank = rank}, secret.at(1));
  const bool under_srun = arguments.rank_variable.starts_with("SLURM_");
  const std::string slurm_name = under_srun ? variable("SLURMD_NODENAME").value_or("") : "";
  write_all(socket.get(),
            relay::encode(relay::Hello{tasks, own_node_id() + slurm_name,
                                       slurm_name.empty() ? host_name() : slurm_name,
                                       variable("CUDA_VISIBLE_DEVICES"),
                                       rank == 0 ? reserve_port({}).port : 0, processor_model()}));
  fork_out_of_task(socket);
  return serve_runner(std::move(socket), rank, arguments.node_timeout, under_srun);
}

}  // namespace muster
