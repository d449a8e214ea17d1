#include "tests/gpu/standin/cupti.hpp"

#ifdef HAS_TRACER
#include <cupti.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace {

struct Subscription {
  bool is_on = false;
  CUpti_BuffersCallbackRequestFunc lend = nullptr;
  CUpti_BuffersCallbackCompleteFunc take = nullptr;
  std::vector<CUpti_ActivityKernel9> kernels;
} subscription;

}  // namespace

void standin::trace_kernel(const char* symbol, int blocks, int registers, double microseconds,
                           int stream) {
  if (!subscription.is_on) return;
  CUpti_ActivityKernel9& kernel = subscription.kernels.emplace_back();
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.name = symbol;
  kernel.streamId = stream;
  const std::int64_t now =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  const auto length = static_cast<std::int64_t>(microseconds * 1000);
  kernel.start = std::min(now, now + length);
  kernel.end = std::max(now, now + length);
  kernel.gridX = blocks;
  kernel.blockX = 128;
  kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
  kernel.registersPerThread = registers;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc, void*) {
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&subscription);
  subscription.is_on = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  subscription = {};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  subscription.lend = lend;
  subscription.take = take;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  const auto kernels = std::exchange(subscription.kernels, {});
  if (kernels.empty()) return CUPTI_SUCCESS;
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most = 0;
  subscription.lend(&buffer, &size, &most);
  std::memcpy(buffer, kernels.data(), kernels.size() * sizeof kernels[0]);
  subscription.take(nullptr, 0, buffer, size, kernels.size() * sizeof kernels[0]);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* const next =
      *record == nullptr ? buffer
                         : reinterpret_cast<std::uint8_t*>(*record) + sizeof(CUpti_ActivityKernel9);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, std::uint32_t, const char**) {
  return CUPTI_ERROR_INVALID_PARAMETER;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityFlushPeriod(std::uint32_t) { return CUPTI_SUCCESS; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#else
void standin::trace_kernel(const char* /*symbol*/, int /*blocks*/, int /*registers*/,
                           double /*microseconds*/, int /*stream*/) {}
#endif
