#include "harness/cluster/launcher.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/cluster/relay.hpp"
#include "harness/launch/capture.hpp"

namespace muster {
namespace {

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

LauncherKind kind_of(const std::string& program) {
  constexpr Seconds limit{60};
  if (is_srun(program)) return LauncherKind::slurm;
  // Only the tail of stdout is kept, and Hydra's long answer has its name first. So use the
  // channel.
  const Captured captured =
      capture({"sh", "-c", "exec \"$0\" --version >&3", program}, inherited_environment(), limit);
  const auto says = [&](const char* words) {
    return captured.channel.find(words) != std::string::npos;
  };
  if (says("Open MPI") || says("OpenRTE")) return LauncherKind::open_mpi;
  if (says("HYDRA") || says("Intel(R) MPI")) return LauncherKind::hydra;
  const std::string answer(trim(captured.channel.substr(0, 500)));
  throw MachineError(program + " is neither Open MPI's nor MPICH's. Asked for its version, it " +
                     captured.describe(limit) + (answer.empty() ? "" : "\n" + answer));
}

}  // namespace

bool is_srun(const std::string& name) { return file_name(name).starts_with("srun"); }

bool is_launcher_name(const std::string& name) {
  const std::string file = file_name(name);
  return file.starts_with("mpirun") || file.starts_with("mpiexec") || is_srun(name);
}

LauncherCall find_launcher(const std::string& name, const std::vector<std::string>& arguments) {
  if (!find_program(name)) throw MachineError("cannot find the launcher " + name);
  LauncherCall call{kind_of(name), name, arguments, inherited_environment()};
  check_arguments(call);
  return call;
}

std::vector<std::string> hosts_given_to(const LauncherCall& call) {
  NamedHosts named = named_hosts(call);
  // Given both, the list chooses among the hosts of the file.
  if (!named.lists.empty()) return hosts_in(join(named.lists, ","));
  std::string text;
  for (const std::string& path : named.files) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    text += read_at(file.get(), 0, size_of_file(file.get())) + "\n";
  }
  return hosts_in(text);
}

LauncherRun::LauncherRun(const LauncherCall& call, Tasks tasks,
                         const std::vector<std::string>& command)
    : secrets_(split(call.environment.at(relay::secret_variable), ':')),
      hosts_(host_lines(tasks.hosts)) {
  tasks.host_file = hosts_.path();
  auto [words, environment] = command_for(call, tasks);
  words.insert(words.end(), command.begin(), command.end());
  ::fcntl(output_.fd(), F_SETFL, O_APPEND);
  process_ = std::make_unique<Child>(Launch{.command = std::move(words),
                                            .environment = std::move(environment),
                                            .output = output_.fd(),
                                            .graceful = true});
}

std::string LauncherRun::output() const {
  const std::string_view request = trim(relay::listen_request);
  std::string text;
  for (const std::string& line : split(output_.content(), '\n')) {
    if (!line.empty() && line.find(request) == std::string::npos) text.append(line) += '\n';
  }
  std::erase(text, '\0');  // Open MPI 5 ends its messages with one
  // A verbose launcher prints its environment.
  for (const std::string& secret : secrets_) {
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos;)
      text.replace(at, secret.size(), "***");
  }
  return text;
}

bool LauncherRun::has_listen_request() const {
  return output_.content().find(trim(relay::listen_request)) != std::string::npos;
}

std::string LauncherRun::output_excerpt() const {
  constexpr std::size_t most = 3000;
  std::vector<std::string> lines = split(output(), '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.find_first_not_of("-= \t") == std::string::npos;
  });
  std::string text = join(lines, "\n");
  if (text.size() <= most) return text;
  return text.substr(0, most / 2) + "\n...\n" + text.substr(text.size() - most / 2);
}

}  // namespace muster
