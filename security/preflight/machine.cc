#include "security/preflight/machine.h"

#include <absl/strings/ascii.h>
#include <sys/utsname.h>

#include <set>
#include <thread>

#include "base/digest.h"
#include "base/folders.h"
#include "base/text.h"
#include "security/preflight/machine_load.h"

namespace bench {
namespace {

constexpr const char* kCpus = "/sys/devices/system/cpu";

std::string CpuInfo(const std::string& all, std::string_view field) {
  for (const std::string& line : Split(all, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos && Trim(line.substr(0, colon)) == field) {
      return std::string(Trim(line.substr(colon + 1)));
    }
  }
  return "";
}

std::string NumaTopology() {
  std::vector<std::string> nodes;
  for (int node = 0;; ++node) {
    const fs::path list = fmt::format("/sys/devices/system/node/node{}/cpulist", node);
    if (!Exists(list)) break;
    nodes.push_back(fmt::format("node{}={}", node, ReadSystemFile(list)));
  }
  return nodes.empty() ? "" : fmt::format("nodes={};{}", nodes.size(), Join(nodes, ";"));
}

// Each one in use, since CPUs may differ.
std::string Governors() {
  std::set<std::string> governors;
  std::error_code none;
  for (const auto& policy : fs::directory_iterator(fs::path(kCpus) / "cpufreq", none)) {
    governors.insert(ReadSystemFile(policy.path() / "scaling_governor"));
  }
  governors.erase("");
  return Join({governors.begin(), governors.end()}, ",");
}

// "on" or "off", from a file that holds 0 or 1.
std::string Switch(const char* file, const char* means_on) {
  const std::string value = ReadSystemFile(fs::path(kCpus) / file);
  if (value.empty()) return "";
  return value == means_on ? "on" : "off";
}

std::string Turbo() {
  const std::string intel = Switch("intel_pstate/no_turbo", "0");
  return intel.empty() ? Switch("cpufreq/boost", "1") : intel;
}

fs::path PathFrom(const std::string& variable, const char* fallback) {
  const std::string path = Variable(variable);
  return path.empty() ? fallback : path;
}

std::string FileDigest(const fs::path& path) {
  const auto content = ReadFile(path, 64 * kMiB);
  return content.ok() ? Sha256(*content) : "";
}

// What the operator recorded about this machine. A variable beats each file.
std::map<std::string, std::string> Markers() {
  std::map<std::string, std::string> markers = {
      {"image_version", ReadSystemFile("/etc/delta-bench/image-version")},
      {"hardening_profile_id", ReadSystemFile("/etc/delta-bench/hardening-profile-id")},
      {"hardening_profile_sha256", FileDigest(PathFrom("DELTA_BENCH_HARDENING_PROFILE_PATH",
                                                       "/etc/delta-bench/cis-tailoring.xml"))},
      {"egress_policy_sha256",
       FileDigest(PathFrom("DELTA_BENCH_EGRESS_POLICY_PATH", "/etc/nftables.conf"))},
      {"run_mode",
       ReadSystemFile(PathFrom("DELTA_BENCH_RUN_MODE_PATH", "/etc/delta-bench/security-mode"))},
      {"maintenance_window_id", ""},
  };
  for (auto& [name, value] : markers) {
    const std::string given = Variable("DELTA_BENCH_" + absl::AsciiStrToUpper(name));
    if (!given.empty()) value = given;
  }
  return markers;
}

}  // namespace

v1::Machine DescribeMachine() {
  utsname system{};
  uname(&system);
  const std::string cpu_info = ReadSystemFile("/proc/cpuinfo");
  std::map<std::string, std::string> facts = Markers();
  facts["cpu_model"] = CpuInfo(cpu_info, "model name");
  facts["cpu_microcode"] = CpuInfo(cpu_info, "microcode");
  facts["kernel"] = system.release;
  facts["boot_params"] = ReadSystemFile("/proc/cmdline");
  facts["numa_topology"] = NumaTopology();
  facts["governor"] = Governors();
  facts["turbo"] = Turbo();
  facts["smt"] = Switch("smt/active", "1");

  v1::Machine machine;
  machine.set_host(PrintableLine(system.nodename));
  machine.set_cpus(static_cast<int>(std::thread::hardware_concurrency()));
  for (const auto& [name, value] : facts) {
    if (!value.empty()) (*machine.mutable_facts())[name] = PrintableLine(value);
  }
  if (const MachineLoad load = MachineLoad::Read(); load.all_cpu_seconds > 0) {
    machine.set_steal_percent_since_boot(100 * load.steal_seconds / load.all_cpu_seconds);
  }
  return machine;
}

std::string MachineType(const v1::Machine& machine) {
  const auto& facts = machine.facts();
  std::string type = facts.contains("cpu_model") ? facts.at("cpu_model") : machine.host();
  if (machine.cpus() > 0) type += ", " + Count(machine.cpus(), "CPU");
  if (facts.contains("pinned_cpus")) type += ", pinned to " + facts.at("pinned_cpus");
  return type;
}

}  // namespace bench
