#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <stdexcept>
#include <string>

namespace collective_gemm_test {

template <class Error = std::invalid_argument>
std::string refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no refusal)";
}

}  // namespace collective_gemm_test

#define EXPECT_REFUSAL(call, cause) \
  EXPECT_THAT(collective_gemm_test::refusal_of([&] { (void)(call); }), testing::HasSubstr(cause))
