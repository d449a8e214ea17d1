#include "harness/topology/probe.hpp"

#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/topology/cuda_driver.hpp"
#include "harness/topology/nvml.hpp"

namespace muster {
namespace {

using nlohmann::json;

constexpr int format = 2;

Machine probe_machine() {
  if (variable("CUDA_VISIBLE_DEVICES") == "") return {};
  const std::optional<CudaDriver> driver = CudaDriver::start();
  const int count = driver ? driver->gpu_count() : 0;
  if (count == 0) return {};

  const Nvml nvml;
  Machine machine{.driver_version = nvml.driver_version()};
  std::vector<Nvml::Device> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Gpu& gpu = machine.gpus.emplace_back(driver->gpu(ordinal));
    const Nvml::Device& device = devices.emplace_back(nvml.find(gpu.uuid));
    gpu.index = device.index;
    gpu.fabric = nvml.fabric(device);
    gpu.uuid.insert(0, device.is_mig ? "MIG-" : "GPU-");
  }

  machine.links.assign(count, std::vector<Link>(count));
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) {
      // The driver may grant a card's instances peer access, but only within one process.
      if (devices[a].is_mig || devices[b].is_mig) continue;
      machine.links[a][b] = machine.links[b][a] = {
          .nvlink =
              nvml.has_nvlink(devices[a], devices[b]) && nvml.has_nvlink(devices[b], devices[a]),
          .peer_access = driver->can_access(a, b) && driver->can_access(b, a)};
    }
  }
  return machine;
}

// Each GPU lists its links to the GPUs before it, so the text cannot hold an asymmetric matrix.
json encode(const Machine& machine) {
  json gpus = json::array();
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    const Gpu& gpu = machine.gpus[a];
    json links = json::array();
    for (std::size_t b = 0; b < a; ++b) {
      links.push_back({machine.links[a][b].nvlink, machine.links[a][b].peer_access});
    }
    gpus.push_back({{"index", gpu.index},
                    {"uuid", gpu.uuid},
                    {"name", gpu.name},
                    {"major", gpu.compute.value().major},
                    {"minor", gpu.compute.value().minor},
                    {"memory_bytes", gpu.memory_bytes.value()},
                    {"fabric", gpu.fabric},
                    {"exclusive_process", gpu.exclusive_process},
                    {"links", std::move(links)}});
  }
  return {{"driver_version", machine.driver_version}, {"gpus", std::move(gpus)}};
}

Machine decode(const json& message) {
  Machine machine{.driver_version = message.at("driver_version").get<std::string>()};
  for (const json& gpu : message.at("gpus").get_ref<const json::array_t&>()) {
    const std::size_t a = machine.gpus.size();
    machine.gpus.push_back(
        {.index = gpu.at("index").get<int>(),
         .uuid = gpu.at("uuid").get<std::string>(),
         .name = gpu.at("name").get<std::string>(),
         .compute = ComputeCapability{gpu.at("major").get<int>(), gpu.at("minor").get<int>()},
         .memory_bytes = gpu.at("memory_bytes").get<std::uint64_t>(),
         .fabric = gpu.at("fabric").get<std::string>(),
         .exclusive_process = gpu.at("exclusive_process").get<bool>()});
    machine.links.emplace_back(a + 1);
    for (std::size_t b = 0; b < a; ++b) {
      const json& link = gpu.at("links").at(b);
      machine.links[a][b] = {link.at(0).get<bool>(), link.at(1).get<bool>()};
      machine.links[b].push_back(machine.links[a][b]);
    }
  }
  return machine;
}

std::string one_line(const json& value) {
  return value.dump(-1, ' ', true, json::error_handler_t::replace);
}

}  // namespace

std::string probe_here() {
  json message = {{"format", format}};
  try {
    message["machine"] = encode(probe_machine());
  } catch (const MachineError& error) {
    message["error"] = error.what();
  }
  return one_line(message);
}

Machine machine_from_probe(std::string_view text) {
  if (trim(text).empty()) throw MachineError("the GPU probe ended without an answer");
  try {
    const json message = json::parse(text);
    if (const int found = message.at("format").get<int>(); found != format) {
      throw MachineError("the GPU probe answered in format " + std::to_string(found) + ", not " +
                         std::to_string(format) + "; it is from another version of muster");
    }
    if (message.contains("error")) {
      throw MachineError("the GPU probe failed: " + message.at("error").get<std::string>());
    }
    return decode(message.at("machine"));
  } catch (const json::exception&) {
    throw MachineError("the GPU probe's answer is unreadable; it starts with " +
                       one_line(std::string(text.substr(0, 100))));
  }
}

}  // namespace muster
