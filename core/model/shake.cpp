#include "core/model/shake.hpp"

#include <algorithm>
#include <array>

#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster::shake {
namespace {

constexpr std::string_view kind_letters = "psrmebc";  // in the order of Kind

struct Flag {
  std::string_view word;
  bool Variation::*member;
};
constexpr std::array<Flag, 3> flags = {{{"cold", &Variation::is_cold},
                                        {"sham", &Variation::is_sham},
                                        {"watch", &Variation::is_watched}}};

std::string text_of(const Range& range) {
  return std::to_string(range.first) + (range.is_single() ? "" : "+");
}

bool read_number(std::string_view text, int least, int most, int& number) {
  number = parse_number<int>(text).value_or(-1);
  return number >= least && number <= most;
}

bool read_range(std::string_view text, int least, Range& range) {
  const bool is_open = text.ends_with('+');
  if (is_open) text.remove_suffix(1);
  if (!read_number(text, least, Range::open - 1, range.first)) return false;
  range.last = is_open ? Range::open : range.first;
  return true;
}

bool read_kind(std::string_view text, Variation& variation) {
  const std::size_t kind = text.empty() ? std::string_view::npos : kind_letters.find(text[0]);
  if (kind == std::string_view::npos) return false;
  variation.kind = static_cast<Kind>(kind);
  if (variation.kind != Kind::streams) return text.size() == 1;
  return read_number(text.substr(1), 1, Range::open, variation.stream);
}

bool read_detail(std::string_view text, Variation& variation) {
  for (const Flag& flag : flags) {
    if (text == flag.word) return variation.*flag.member = true;
  }
  if (text.starts_with('k')) return read_range(text.substr(1), 1, variation.items);
  if (text.starts_with('d'))
    return read_number(text.substr(1), 1, longest_delay_microseconds, variation.delay_microseconds);
  const auto size =
      text.starts_with('x') ? parse_number<std::uint64_t>(text.substr(1)) : std::nullopt;
  if (size) variation.unfenced_sizes.push_back(*size);
  return size.has_value();
}

}  // namespace

void Record::leave_out(const std::string& variation, const std::string& why) {
  left_out.push_back(variation + ": " + why);
}

bool Record::needs_earlier_tests() const {
  return std::ranges::any_of(left_out,
                             [](const std::string& one) { return one.starts_with(by_itself); });
}

bool Record::has_streams_beyond_budget() const {
  return std::ranges::any_of(left_out, [](const std::string& one) {
    return one.starts_with("stream ") && one.ends_with(beyond_budget);
  });
}

bool Record::lacks(const std::string& variation) const {
  const bool was_tried = std::ranges::count(tried, variation) > 0;
  return std::ranges::any_of(left_out, [&](const std::string& one) {
    if (tried.empty()) return one != has_no_variation;
    const std::string subject = one.substr(0, one.find(": "));
    // "stream 1" also stands for "stream 1 from operation 3".
    return subject == variation ||
           (!was_tried && (subject == the_rest || variation.starts_with(subject + " ")));
  });
}

std::string token_of(const Variation& variation) {
  const Variation usual;
  std::string token = variation.ranks == usual.ranks ? "all" : text_of(variation.ranks);
  token += {'.', kind_letters[static_cast<std::size_t>(variation.kind)]};
  if (variation.kind == Kind::streams) token += std::to_string(variation.stream);
  if (variation.items != usual.items) token += ".k" + text_of(variation.items);
  if (variation.delay_microseconds != usual.delay_microseconds)
    token += ".d" + std::to_string(variation.delay_microseconds);
  for (const std::uint64_t size : variation.unfenced_sizes) token += ".x" + std::to_string(size);
  for (const Flag& flag : flags) {
    if (variation.*flag.member) token.append(".").append(flag.word);
  }
  return token;
}

std::optional<Variation> variation_of(std::string_view token) {
  const std::vector<std::string> parts = split(token, '.');
  Variation variation;
  if (parts.size() < 2 || !(parts[0] == "all" || read_range(parts[0], 0, variation.ranks)) ||
      !read_kind(parts[1], variation))
    return std::nullopt;
  for (std::size_t at = 2; at < parts.size(); ++at) {
    if (!read_detail(parts[at], variation)) return std::nullopt;
  }
  return variation;
}

}  // namespace muster::shake
