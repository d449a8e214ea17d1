#include "harness/profile/rank_wrapper.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/trace/findings.hpp"
#include "core/trace/variables.hpp"
#include "harness/launch/child.hpp"
#include "harness/profile/presets.hpp"
#include "harness/profile/summaries.hpp"
#include "harness/trace/load.hpp"

namespace muster::profile {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Reserves a capture's name by creating its log: rank-N in group 1, and rank-N.2 in group 2.
std::string claim_name(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  const auto group = parse_number<int>(variable(tracing::group_variable).value_or(""));
  for (int start = group.value_or(1);; ++start) {
    std::string stem = fs::absolute(folder) / ("rank-" + variable("RANK").value_or("0"));
    if (start > 1) stem += "." + std::to_string(start);
    const std::string log = stem + tracing::tool_log_ending;
    if (Descriptor(::open(log.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) return stem;
    if (errno != EEXIST) throw MachineError("cannot write " + log + ": " + last_error());
  }
}

void set(const char* name, const std::string& value, bool overwrite = true) {
  ::setenv(name, value.c_str(), overwrite ? 1 : 0);
}

/// nsys expands macros again when it exports, so no escape keeps a % in both of its files' names.
/// It is given the folder by a descriptor, which stays open.
std::string without_percent(const fs::path& stem) {
  if (stem.string().find('%') == std::string::npos) return stem;
  const int folder = ::open(stem.parent_path().c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0)
    throw MachineError("cannot open " + stem.parent_path().string() + ": " + last_error());
  return fs::path("/proc") / std::to_string(::getpid()) / "fd" / std::to_string(folder) /
         stem.filename();
}

void inject(const std::string& tracer) {
  // The driver would pass over a library that does not load, and say nothing.
  if (::dlopen(tracer.c_str(), RTLD_NOW) == nullptr)
    throw MachineError(std::string("cannot load the tracer: ") + ::dlerror());
  set("CUDA_INJECTION64_PATH", tracer);
  set("NVTX_INJECTION64_PATH", tracer);
}

[[noreturn]] void exec_or_exit(const Words& command) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  become(command);
  write_all(STDERR_FILENO, "muster: cannot start " + command[0] + ": " + last_error() + "\n");
  ::_exit(127);
}

/// Returns 1 if the log has findings that the rank did not attribute to a test. The sanitizer's own
/// exit code cannot tell those from the ones that already failed a test.
int run_sanitizer(const Words& command, const std::string& stem) {
  const int child = ::fork();
  if (child < 0) throw MachineError("cannot start the sanitizer: " + last_error());
  if (child == 0) exec_or_exit(command);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const std::string path = stem + tracing::tool_log_ending;
  const std::string log = whole_file(path);
  const auto charged = parse_number<std::size_t>(whole_file(stem + tracing::charged_ending));
  const auto findings =
      tracing::findings_in(std::string_view(log).substr(std::min(charged.value_or(0), log.size())));
  if (!findings.empty()) {
    write_all(STDERR_FILENO, tracing::describe_findings(findings) + "\nAll are in " + path + "\n");
    return 1;
  }
  constexpr std::string_view total = "ERROR SUMMARY: ";
  if (const auto at = log.rfind(total); at != std::string::npos && log[at + total.size()] != '0' &&
                                        tracing::findings_in(log).empty()) {
    write_all(STDERR_FILENO,
              "compute-sanitizer counts errors that it does not list in " + path + "\n");
    return 1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

Words wrapper_for(const ProfileOptions& options, const Words& tool_words) {
  Words words = {own_path(),
                 rank_subcommand,
                 options.tool,
                 std::string("{output}/") + tracing::captures_folder,
                 options.nccl_logs ? "nccl-logs" : "-",
                 std::to_string(tool_words.size())};
  words.insert(words.end(), tool_words.begin(), tool_words.end());
  return words;
}

int wrap_rank(const Words& words) {
  constexpr std::size_t own = 4;
  const std::size_t count =
      words.size() > own ? parse_number<std::size_t>(words[own - 1]).value_or(0) : 0;
  if (count == 0 || count >= words.size() - own)
    throw UsageError(std::string(rank_subcommand) + " is for muster profile to call");
  const std::string& tool = words[0];
  const std::string stem = claim_name(words[1]);
  set(tracing::tool_variable, tool);
  set(tracing::capture_variable, stem);
  // All four of NVIDIA's programs read % in a file's name as the start of a macro.
  const std::string escaped = boost::replace_all_copy(stem, "%", "%%");
  if (words[2] == "nccl-logs") {
    set("NCCL_DEBUG", "INFO");
    set("NCCL_DEBUG_SUBSYS", "INIT,COLL,TUNING", false);
    set("NCCL_DEBUG_FILE", escaped + ".nccl");
  }
  Words command(words.begin() + own, words.end());
  if (tool == "trace") {
    inject(command.front());
    exec_or_exit({command.begin() + 1, command.end()});
  }
  const std::string address = variable("MASTER_ADDR").value_or("127.0.0.1");
  const std::string capture = tool == "nsys" ? without_percent(stem) : escaped;
  for (std::size_t i = 1; i < count; ++i) {
    boost::replace_all(command[i], address_placeholder, address);
    boost::replace_all(command[i], capture_placeholder, capture);
  }
  if (tool == "sanitizer") return run_sanitizer(command, stem);
  // Without this, only a range whose name was registered can start a capture.
  if (tool == "nsys") set("NSYS_NVTX_PROFILER_REGISTER_ONLY", "0", false);
  exec_or_exit(command);
}

}  // namespace muster::profile
