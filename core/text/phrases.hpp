#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

/// "0, 1, 3" or "0-7, 9", from ascending numbers. Only runs of four or more are folded.
std::string number_list(const std::vector<int>& numbers);

/// "rank 2" or "ranks 0, 1, 3".
std::string rank_list(const std::vector<int>& ranks);

/// "1 rank" or "4 ranks".
std::string counted(long long count, std::string_view noun);

/// The shortest decimal form, as "5" or "0.25".
std::string decimal(double value);

/// Four significant digits in a unit that suits, as "128.6 µs".
std::string time_text(double seconds);

/// 0.052 as "5.2%".
std::string percent_text(double share);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Keeps empty parts, but an empty text has none.
std::vector<std::string> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);

/// 16 hexadecimal digits that are the same on every machine. No defence against forgery.
std::string digest(std::string_view bytes);

/// The word as a POSIX shell must be given it.
std::string shell_quote(std::string_view word);

std::string shell_join(const std::vector<std::string>& words);

}  // namespace muster
