#pragma once

#include <string_view>
#include <type_traits>

#include "harness/topology/nvidia_api.hpp"

namespace muster {

/// Whether our type is passed and laid out as NVIDIA's. An int may stand for an enumeration.
template <typename Ours, typename Theirs>
inline constexpr bool same_abi = std::is_same_v<Ours, Theirs>;

template <typename Theirs>
requires std::is_enum_v<Theirs>
inline constexpr bool same_abi<int, Theirs> = sizeof(Theirs) == sizeof(int);

template <typename Ours, typename Theirs>
inline constexpr bool same_abi<Ours*, Theirs*> = same_abi<Ours, Theirs>;

template <typename Ours, typename... OurArgs, typename Theirs, typename... TheirArgs>
inline constexpr bool same_abi<Ours(OurArgs...), Theirs(TheirArgs...)> =
    same_abi<Ours, Theirs> && (same_abi<OurArgs, TheirArgs> && ...);

template <typename Theirs, typename Ours>
constexpr bool declares(Symbol<Ours> symbol, std::string_view exported_name) {
  return same_abi<Ours, Theirs> && symbol.name == exported_name;
}

}  // namespace muster

// NVIDIA's headers map a function to its current version with a macro, which this expands.
#define MUSTER_QUOTED(name) #name
#define MUSTER_DECLARES(symbol, function) \
  static_assert(muster::declares<decltype(function)>(symbol, MUSTER_QUOTED(function)))
