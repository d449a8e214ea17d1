// route_campaign: checks that ctest, shards, `muster report` and `muster merge` give the verdict of
// a direct run, and never a green one from evidence that was removed or doubled.

#include <atomic>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "core/text/numbers.hpp"
#include "tests/campaign/routes/tally.hpp"

namespace muster::campaign {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage =
    "usage: route_campaign [--trials N] [--seed S] [--jobs N] [--runner PATH] [--blind-spots]\n"
    "  --runner       a program to try in place of the muster beside this one\n"
    "  --blind-spots  also draw what leaves no trace in the evidence, which fails the campaign\n";

struct Options {
  std::uint64_t trials = 100;
  std::uint64_t seed = 1;  ///< of the first trial; each further trial takes the next
  std::uint64_t jobs = 1;
  std::optional<fs::path> runner;
  bool blind_spots = false;
};

std::optional<Options> parse(const Words& words) {
  Options options;
  const std::map<std::string, std::uint64_t*> numbers = {
      {"--trials", &options.trials}, {"--seed", &options.seed}, {"--jobs", &options.jobs}};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& flag = words[i];
    if (flag == "--blind-spots") {
      options.blind_spots = true;
    } else if (++i == words.size()) {
      return std::nullopt;
    } else if (flag == "--runner") {
      options.runner = fs::absolute(words[i]);
    } else {
      const auto value = parse_number<std::uint64_t>(words[i]);
      if (!value || !numbers.contains(flag)) return std::nullopt;
      *numbers.at(flag) = *value;
    }
  }
  if (options.trials == 0 || options.jobs == 0) return std::nullopt;
  return options;
}

std::string repeat_command(const std::string& program, const Options& options, std::uint64_t seed) {
  return program + " --trials 1 --seed " + std::to_string(seed) +
         (options.runner ? " --runner " + options.runner->string() : "") +
         (options.blind_spots ? " --blind-spots" : "");
}

Tally run_trials(const std::string& program, const Options& options, const Setup& setup) {
  Tally tally;
  std::mutex mutex;
  std::atomic<std::uint64_t> next = 0;
  const auto work = [&] {
    for (std::uint64_t number = next++; number < options.trials; number = next++) {
      const std::uint64_t seed = options.seed + number;
      const RouteTrial trial = run_route_trial(setup, seed);
      const std::lock_guard lock(mutex);
      tally.add(trial);
      if (options.trials == 1 || (trial.flaw && tally.flawed() == 1)) std::cout << trial.transcript;
      if (!trial.flaw) continue;
      std::cout << "seed " << seed << " went wrong: " << name_of(*trial.flaw) << " by "
                << trial.result.route << "; damage: " << trial.result.damage.name << "\n  repeat  "
                << repeat_command(program, options, seed) << std::endl;
    }
  };
  std::vector<std::thread> workers(options.jobs);
  for (std::thread& worker : workers) worker = std::thread(work);
  for (std::thread& worker : workers) worker.join();
  return tally;
}

int run_campaign(const std::string& program, const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  const testing_support::Scratch entries;
  const Setup setup{.runner = options.runner.value_or(programs / "muster"),
                    .linked_subject = programs / "campaign_subject",
                    .plain_subject = programs / "campaign_plain_subject",
                    .entries = entries.path(),
                    .blind_spots = options.blind_spots};
  configure_entries(setup);
  const Tally tally = run_trials(program, options, setup);
  tally.print(std::cout);
  std::cout << std::setw(7) << (std::chrono::steady_clock::now() - began) / std::chrono::seconds(1)
            << "  seconds, from seed " << options.seed << '\n';
  return tally.flawed() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace muster::campaign

int main(int argc, char** argv) {
  using namespace muster::campaign;
  const auto options = parse({argv + 1, argv + argc});
  if (!options) {
    std::cerr << usage;
    return 2;
  }
  try {
    return run_campaign(argv[0], *options);
  } catch (const std::runtime_error& error) {
    std::cerr << "route_campaign: " << error.what() << '\n';
    return 2;
  }
}
