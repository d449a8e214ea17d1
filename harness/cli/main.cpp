#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <string_view>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/os/valgrind.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/cluster/agent.hpp"
#include "harness/cluster/mpi_world.hpp"
#include "harness/doctor/children.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/launch/keeper.hpp"
#include "harness/profile/rank_wrapper.hpp"
#include "harness/session/ctest/properties.hpp"
#include "harness/session/preparation.hpp"
#include "harness/session/pytest.hpp"
#include "harness/topology/probe.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

std::string overview() {
  std::string text =
      "muster runs GoogleTest cases on one process per GPU, and gives one verdict.\n\n";
  for (const Subcommand& subcommand : public_subcommands()) {
    std::string name = subcommand.name;
    name.resize(15, ' ');
    text += "  muster " + name + subcommand.summary + "\n";
  }
  return text +
         "\nExamples:\n"
         "  muster run build/my_tests --ranks 4 --share-gpus\n"
         "  muster pytest --needs nvlink -- test_gemm.py\n"
         "\nEach takes --help. muster --version prints the version.\n";
}

/// Undoes what a parent may have left: a closed stdout would otherwise become the journal.
void prepare_process() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

/// The answer goes to the file, if there is one.
int probe(const char* file) {
  const int answer = file == nullptr ? channel_fd : ::creat(file, 0600);
  return write_all(answer, probe_here()) ? 0 : 1;
}

const Subcommand& subcommand_named(std::string_view name) {
  if (name == ctest_entries_subcommand.name) return ctest_entries_subcommand;
  for (const Subcommand& subcommand : public_subcommands()) {
    if (name == subcommand.name) return subcommand;
  }
  throw UsageError("unknown command '" + std::string(name) + "'.\n\n" + overview());
}

/// `valgrind BINARY` and `ctest -T memcheck` mean to check the tests, not the runner.
[[noreturn]] void hand_valgrind_to_ranks(std::vector<std::string> command) {
  command.insert(command.begin() + 2, "--valgrind=" + shell_join(valgrind_for_ranks()));
  become(command, own_executable());
  throw MachineError("cannot start again without valgrind: " + last_error());
}

int dispatch(int argc, char** argv) {
  if (argc < 2) throw UsageError("expected a command.\n\n" + overview());
  const std::string_view name = argv[1];
  if (name == keeper_subcommand && argc > 3) keep(argv + 2);
  prepare_process();
  // No destructors: those of a sick driver may hang.
  if (name == probe_subcommand) ::_exit(probe(argc > 2 ? argv[2] : nullptr));
  if (name == doctor::versions_subcommand) ::_exit(doctor::write_versions({argv + 2, argv + argc}));
  if (name == doctor::rank_subcommand && argc > 2) return doctor::run_rank({argv + 2, argv + argc});
  if (name == as_entry_subcommand) run_as_entry({argv + 2, argv + argc});
  if (name == agent_subcommand) return run_agent({argv + 2, argv + argc});
  // No exit handlers: under ASan, they would count Open MPI's own leaks against muster.
  if (name == mpi_world_subcommand && argc == 4) ::_exit(write_mpi_world_size(argv[2], argv[3]));
  if (name == profile::rank_subcommand) return profile::wrap_rank({argv + 2, argv + argc});
  if (name == "--version") {
    print("muster " MUSTER_VERSION "\n");
    return 0;
  }
  if (name == "--help" || name == "-h" || name == "help") {
    print(overview());
    return 0;
  }
  const Subcommand& subcommand = subcommand_named(name);
  auto options = parse_options(subcommand, {argv + 2, argv + argc}, {.pytest = name == "pytest"});
  if (!options) return 0;
  if (options->pytest && name != "test" && name != ctest_entries_subcommand.name)
    options = pytest_options(*options);
  if ((subcommand.option_sets & running_options) != 0 && !options->valgrind && under_valgrind())
    hand_valgrind_to_ranks(options->command);
  if (subcommand.gives_verdict) return give_verdict(subcommand, *options);
  if (options->mistake) throw UsageError(*options->mistake);
  return subcommand.run(*options);
}

int complain(const std::exception& error, int code) {
  write_all(STDERR_FILENO, "muster: " + without_commands(printable(error.what())) + "\n");
  return code;
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  try {
    return muster::dispatch(argc, argv);
  } catch (const muster::UsageError& error) {
    return muster::complain(error, muster::exit_usage);
  } catch (const std::exception& error) {
    return muster::complain(error, muster::exit_code(muster::Verdict::error));
  }
}
