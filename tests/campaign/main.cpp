// fault_campaign: runs one seeded scenario after another until enough faults have fired.

#include <array>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "core/text/numbers.hpp"
#include "tests/campaign/trial.hpp"

namespace muster::campaign {
namespace {

// In the order of Flaw.
constexpr std::array flaw_names = {"false passes", "wrong outcomes", "wrong blame", "lost results",
                                   "leaked processes"};

const std::map<std::string, Build> builds = {{"linked", Build::linked},
                                             {"plain", Build::plain},
                                             {"mpi", Build::mpi},
                                             {"pytest", Build::pytest}};

struct Options {
  std::uint64_t faults = 200;
  std::uint64_t seed = 1;  ///< of the first run; each further run takes the next
  std::uint64_t jobs = 1;
  std::string build = "linked";
};

std::optional<Options> parse(int argc, char** argv) {
  Options options;
  const std::map<std::string, std::uint64_t*> flags = {
      {"--faults", &options.faults}, {"--seed", &options.seed}, {"--jobs", &options.jobs}};
  for (int i = 1; i < argc; i += 2) {
    if (argv[i] == std::string("--build") && i + 1 < argc && builds.contains(argv[i + 1])) {
      options.build = argv[i + 1];
      continue;
    }
    const auto value = parse_number<std::uint64_t>(i + 1 < argc ? argv[i + 1] : "");
    if (!value || !flags.contains(argv[i])) return std::nullopt;
    *flags.at(argv[i]) = *value;
  }
  if (options.faults == 0 || options.jobs == 0) return std::nullopt;
  return options;
}

void print_row(const char* name, std::uint64_t count) {
  std::cout << std::setw(7) << count << "  " << name << '\n';
}

class Campaign {
 public:
  Campaign(std::string program, Options options)
      : program_(std::move(program)), options_(std::move(options)) {}

  void work() {
    std::unique_lock lock(mutex_);
    while (faults_ < options_.faults && flawed_runs_ < most_flawed_runs) {
      const std::uint64_t seed = options_.seed + runs_++;
      lock.unlock();
      const Trial trial = run_trial(seed, builds.at(options_.build));
      lock.lock();
      count(seed, trial);
    }
  }

  void print_totals() const {
    std::cout << "by kind\n";
    for (const auto& [kind, count] : by_kind_) print_row(name_of(kind), count);
    std::cout << "by point\n";
    for (const auto& [point, count] : by_point_) print_row(name_of(point), count);
    std::cout << "in all, from seed " << options_.seed << '\n';
    print_row("runs", runs_);
    print_row("tests", tests_);
    print_row("faults", faults_);
    for (std::size_t flaw = 0; flaw < flaws_.size(); ++flaw)
      print_row(flaw_names[flaw], flaws_[flaw]);
  }

  bool flawless() const { return flawed_runs_ == 0; }

 private:
  /// With a runner that cannot start, no fault would ever fire.
  static constexpr int most_flawed_runs = 20;

  void count(std::uint64_t seed, const Trial& trial) {
    tests_ += trial.test_count;
    faults_ += trial.fired.size();
    for (const Fault& fault : trial.fired) {
      ++by_kind_[fault.kind];
      ++by_point_[fault.point];
    }
    if (trial.complaints.empty()) return;
    if (flawed_runs_++ == 0) std::cout << trial.output;
    std::cout << "seed " << seed << " went wrong:\n";
    for (const Complaint& complaint : trial.complaints) {
      ++flaws_.at(static_cast<int>(complaint.flaw));
      std::cout << "  " << complaint.text << '\n';
    }
    std::cout << "  repeat  " << program_ << " --build " << options_.build << " --faults 1 --seed "
              << seed << std::endl;
  }

  std::string program_;
  Options options_;
  std::mutex mutex_;
  std::uint64_t runs_ = 0;
  std::uint64_t tests_ = 0;
  std::uint64_t faults_ = 0;
  int flawed_runs_ = 0;
  std::map<Kind, std::uint64_t> by_kind_;
  std::map<Point, std::uint64_t> by_point_;
  std::array<std::uint64_t, flaw_names.size()> flaws_{};
};

}  // namespace
}  // namespace muster::campaign

int main(int argc, char** argv) {
  using namespace muster::campaign;
  const auto options = parse(argc, argv);
  if (!options) {
    std::cerr << "usage: fault_campaign [--faults N] [--seed S] [--jobs N] [--build "
                 "linked|plain|mpi|pytest]\n";
    return 2;
  }
  const auto began = std::chrono::steady_clock::now();
  Campaign campaign(argv[0], *options);
  std::vector<std::thread> workers(options->jobs);
  for (std::thread& worker : workers) worker = std::thread([&] { campaign.work(); });
  for (std::thread& worker : workers) worker.join();
  campaign.print_totals();
  print_row("seconds", (std::chrono::steady_clock::now() - began) / std::chrono::seconds(1));
  return campaign.flawless() ? 0 : 1;
}
