#include "core/text/phrases.hpp"

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>

namespace muster {
namespace {

std::string with_decimals(double value, int decimals) {
  std::array<char, 400> digits{};
  char* const end = digits.data() + digits.size();
  return {digits.data(),
          std::to_chars(digits.data(), end, value, std::chars_format::fixed, decimals).ptr};
}

}  // namespace

std::string number_list(const std::vector<int>& numbers) {
  std::vector<std::string> parts;
  for (std::size_t first = 0; first < numbers.size(); ++first) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    parts.push_back(std::to_string(numbers[first]));
    if (last - first >= 3) {
      parts.back() += "-" + std::to_string(numbers[last]);
      first = last;
    }
  }
  return join(parts, ", ");
}

std::string rank_list(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + number_list(ranks);
}

std::string counted(long long count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string decimal(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string time_text(double seconds) {
  constexpr std::array units = {"s", "ms", "µs", "ns"};
  std::size_t unit = 0;
  for (; seconds < 0.99995 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  return with_decimals(seconds, seconds < 9.9995   ? 3
                                : seconds < 99.995 ? 2
                                                   : 1) +
         " " + units.at(unit);
}

std::string percent_text(double share) { return with_decimals(share * 100, 1) + "%"; }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  if (text.empty()) return parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  std::string digits(16, '0');
  std::to_chars(digits.data(), digits.data() + digits.size(), hash, 16);
  return digits;
}

std::string shell_quote(std::string_view word) {
  constexpr std::string_view safe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!word.empty() && word.find_first_not_of(safe) == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "'";
  for (const char c : word) {
    if (c == '\'') quoted += "'\\'";
    quoted += c;
  }
  return quoted + "'";
}

std::string shell_join(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

}  // namespace muster
