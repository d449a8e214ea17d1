#include "tests/unit/topology/standin.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "core/os/process.hpp"
#include "core/text/phrases.hpp"

namespace standin {
namespace {

using muster::split;

[[noreturn]] void reject(const std::string& word) {
  std::fprintf(stderr, "MUSTER_STANDIN: cannot read \"%s\"\n", word.c_str());
  std::abort();
}

std::map<std::string, std::string> read_settings() {
  const std::vector<std::string> keys = split(
      "gpus order nvlink dead_nvlink peer dead_peer mig instances exclusive mps fabric "
      "fabric_state unknown compute memory_gib cuda nccl wrong_sum fail hang crash",
      ' ');
  std::map<std::string, std::string> settings;
  const char* const text = std::getenv("MUSTER_STANDIN");
  for (const std::string& placed : split(text == nullptr ? "" : text, ' ')) {
    const std::string word = placed.substr(0, placed.find('@'));
    if (word.empty() || (word != placed && placed != word + "@" + muster::host_name())) continue;
    const std::vector<std::string> sides = split(word, '=');
    if (sides.size() != 2 || std::count(keys.begin(), keys.end(), sides[0]) == 0) reject(word);
    settings[sides[0]] = sides[1];
  }
  return settings;
}

bool pairs_hold(const std::string& key, int from, int to) {
  for (const std::string& pair : split(setting(key), ',')) {
    if (pair == "all") return true;
    const std::size_t mark = pair.find_first_of("-:");
    if (mark == std::string::npos) reject(pair);
    const int a = std::stoi(pair);
    const int b = std::stoi(pair.substr(mark + 1));
    if ((a == from && b == to) || (pair[mark] == '-' && a == to && b == from)) return true;
  }
  return false;
}

}  // namespace

int gpu_count() { return std::stoi(setting("gpus", "1")); }

std::string setting(const std::string& key, const std::string& fallback) {
  static const std::map<std::string, std::string> settings = read_settings();
  const auto found = settings.find(key);
  return found == settings.end() ? fallback : found->second;
}

std::vector<int> numbers(const std::string& key) {
  std::vector<int> found;
  for (const std::string& number : split(setting(key), ',')) found.push_back(std::stoi(number));
  return found;
}

bool lists(const std::string& key, int gpu) {
  const std::vector<int> gpus = numbers(key);
  return std::count(gpus.begin(), gpus.end(), gpu) > 0;
}

bool has_nvlink(int from, int to) {
  return pairs_hold("nvlink", from, to) && !pairs_hold("dead_nvlink", from, to);
}

bool has_peer_access(const Unit& from, const Unit& to) {
  if (from.instance || to.instance) return from.gpu == to.gpu;
  if (pairs_hold("dead_peer", from.gpu, to.gpu)) return false;
  return setting("peer").empty() ? has_nvlink(from.gpu, to.gpu)
                                 : pairs_hold("peer", from.gpu, to.gpu);
}

std::vector<Unit> units_of(int gpu) {
  if (!lists("mig", gpu)) return {{gpu}};
  std::vector<Unit> units(std::stoi(setting("instances", "1")), {gpu});
  for (int at = 0; at < std::ssize(units); ++at) units[at].instance = at;
  return units;
}

std::array<unsigned char, 16> uuid_bytes(const Unit& unit) {
  std::array<unsigned char, 16> bytes = {0, 0, 0,    0,    4,    5,    6,    7,
                                         8, 9, 0xfa, 0xfb, 0xfc, 0xfd, 0xfe, 0xff};
  bytes[0] = unit.instance ? 1 : 0;
  bytes[1] = unit.instance.value_or(0);
  bytes[2] = unit.gpu / 256;
  bytes[3] = unit.gpu % 256;
  return bytes;
}

std::string uuid_text(const Unit& unit) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%s%02x%04x-0405-0607-0809-fafbfcfdfeff",
                unit.instance ? "MIG-01" : "GPU-00", unit.instance.value_or(0), unit.gpu);
  return text.data();
}

int fault(const std::string& function) {
  while (setting("hang") == function) pause();
  if (setting("crash") == function) std::abort();
  const std::string failure = setting("fail");
  return failure.starts_with(function + ":") ? std::stoi(failure.substr(function.size() + 1)) : 0;
}

}  // namespace standin
