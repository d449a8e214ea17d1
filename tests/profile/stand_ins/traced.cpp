// A CUDA program, the driver and CUPTI in one, to drive the real tracer without a GPU. With an
// empty MUSTER_CUPTI, the tracer finds CUPTI's functions here. usage: standin_traced
// [_exit|drops|refuses]

#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "fixtures/trace/host_clock.hpp"

namespace {

std::string misdeed;
CUpti_CallbackFunc on_call = nullptr;
CUpti_BuffersCallbackRequestFunc request = nullptr;
CUpti_BuffersCallbackCompleteFunc complete = nullptr;
auto& kernels = *new std::vector<CUpti_ActivityKernel9>;  // flushed after statics are destroyed

void launch(const char* symbol, std::uint64_t nanoseconds) {
  CUpti_CallbackData call{};
  call.correlationId = kernels.size() + 1;
  if (on_call != nullptr) on_call(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, 1, &call);
  CUpti_ActivityKernel9& kernel = kernels.emplace_back();
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  // Long after the ranges around its launch have closed.
  kernel.start = muster::tracing::host_time() + std::uint64_t{1'000'000'000} * call.correlationId;
  kernel.end = kernel.start + nanoseconds;
  kernel.correlationId = call.correlationId;
  kernel.name = symbol;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void*) {
  if (misdeed == "refuses") return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&on_call);
  on_call = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  request = lend;
  complete = take;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most = 0;
  request(&buffer, &size, &most);
  std::memcpy(buffer, kernels.data(), kernels.size() * sizeof kernels[0]);
  complete(nullptr, 0, buffer, size, kernels.size() * sizeof kernels[0]);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* const next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof kernels[0];
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  *dropped = misdeed == "drops" ? 3 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, std::uint32_t, const char**) {
  return CUPTI_ERROR_INVALID_PARAMETER;
}
CUptiResult cuptiGetResultString(CUptiResult, const char**) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityFlushPeriod(std::uint32_t) { return CUPTI_SUCCESS; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  misdeed = argc > 1 ? argv[1] : "";
  nvtxRangePushA("before <CUDA>");
  if (const char* tracer = std::getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(::dlsym(::dlopen(tracer, RTLD_NOW), "InitializeInjection"))();
  launch("_Z5firstPf", 1000);
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t inner{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  inner.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  inner.message.registered = nvtxDomainRegisterStringW(domain, L"größe");
  nvtxDomainRangePushEx(domain, &inner);
  launch("second", 2000);
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
  nvtxRangePopPayload(domain, nullptr, 0);  // as NCCL does
#else
  nvtxDomainRangePop(domain);
#endif
  nvtxRangePop();
  launch("second", 4000);
  if (misdeed == "_exit") ::_exit(0);
}
