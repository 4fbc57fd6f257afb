#include "agent/explain/stack_reader.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <filesystem>

#include "agent/explain/function_names.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kMostNativeFrames = 127;
constexpr size_t kMostTimelines = 20'000;

std::string FileName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool IsInterpreter(const std::string& binary) {
  return FileName(binary).starts_with("python3") || FileName(binary).starts_with("libpython3") ||
         binary.find("/lib-dynload/") != std::string::npos;
}

bool IsSystemLibrary(const std::string& binary) {
  return !binary.starts_with('/') || binary.starts_with("//") || binary.starts_with("/usr/lib/") ||
         binary.starts_with("/lib");
}

bool IsPythonThread(const std::string& name) {
  return name.starts_with("py-") && IsMadeOf(name, "-");
}

// Recursion, and a closure within its function, make one frame.
void Push(StackFrame frame, std::vector<StackFrame>& stack) {
  if (stack.empty() || stack.back() != frame) stack.push_back(std::move(frame));
}

}  // namespace

// A sample is "THREAD PID SECONDS:", and a line of "\tADDRESS SYMBOL (BINARY)" for each frame.
void StackReader::Take(std::string_view line) {
  if (!line.starts_with('\t')) {
    EndSample();
    return StartSample(line);
  }
  line = Trim(line);
  const size_t symbol = line.find(' ');
  const size_t binary = line.rfind(" (");
  if (binary == std::string_view::npos || symbol >= binary ||
      addresses_.size() == kMostNativeFrames)
    return;
  Address& address =
      addresses_.emplace_back(std::string(line.substr(symbol + 1, binary - symbol - 1)),
                              std::string(line.substr(binary + 2, line.size() - binary - 3)));
  if (address.symbol == "[unknown]") address.symbol.clear();
}

// As "NAME:PID/TID". A main thread that only waits has no sample that would tell its name.
void StackReader::NoteNewName(const std::string& change) {
  const size_t colon = change.rfind(':');
  const std::vector<std::string> ids = Split(change.substr(colon + 1), '/');
  if (ids.size() != 2 || ids[0] != ids[1]) return;
  main_threads_.erase(ids[0]);
  if (IsPythonThread(change.substr(0, colon))) main_threads_[ids[0]] = change.substr(0, colon);
}

void StackReader::StartSample(std::string_view header) {
  const std::vector<std::string> words = Split(header, ' ');
  if (words.size() < 3) return;
  if (header.find(" PERF_RECORD_COMM") != std::string_view::npos) return NoteNewName(words.back());
  if (uint32_t lost = 0;
      words[words.size() - 3] == "PERF_RECORD_LOST" && absl::SimpleAtoi(words.back(), &lost)) {
    samples_.lost += lost;
  } else if (absl::SimpleAtoi(absl::StrReplaceAll(words.back(), {{".", ""}, {":", ""}}),
                              &nanoseconds_)) {
    thread_name_ = words[0];
    process_ = words[words.size() - 2];
  }
}

// The threads of a native library work for whatever Python called it.
const PythonTimeline::Moment* StackReader::PythonMoment() {
  const auto main = main_threads_.find(process_);
  const bool is_python = IsPythonThread(thread_name_);
  if (!is_python && main == main_threads_.end()) return nullptr;
  const std::string& name = is_python ? thread_name_ : main->second;
  if (!timelines_.contains(name)) {
    if (timelines_.size() == kMostTimelines) return nullptr;
    timelines_.try_emplace(name, sources_.timeline(name));
  }
  return &timelines_.at(name).At(nanoseconds_);
}

std::vector<StackFrame> StackReader::PythonFrames(const PythonTimeline::Moment& moment) const {
  std::vector<StackFrame> stack;
  bool follows_adapter = false;
  for (auto [name, file] : moment.frames) {
    const bool is_adapter =
        !sources_.adapter_folder.empty() && file.starts_with(sources_.adapter_folder + "/");
    if (is_adapter || follows_adapter) stack.clear();
    follows_adapter = is_adapter;
    for (const std::string& folder : sources_.folders) {
      if (file.starts_with(folder + "/")) file.remove_prefix(folder.size() + 1);
    }
    if (file.starts_with("site/")) file.remove_prefix(file.find('/') + 1);
    Push(PythonFrame(name, file), stack);
  }
  return stack;
}

void StackReader::AddNativeFrames(bool is_python, std::vector<StackFrame>& stack) {
  for (auto address = addresses_.rbegin(); address != addresses_.rend(); ++address) {
    const bool is_system = IsSystemLibrary(address->binary);
    if (!address->symbol.empty()) {
      const auto [known, is_new] = frames_by_symbol_.try_emplace(address->symbol);
      if (is_new) known->second = NativeFrame(address->symbol);
      Push({known->second.name, "", known->second.is_standard || is_system}, stack);
    } else if (!is_system) {
      // The binary stands for its functions, unless a caller tells more.
      const bool has_owner = is_python || !std::ranges::all_of(stack, &StackFrame::is_standard);
      Push({"[" + NativeFrame(FileName(address->binary)).name + "]", "", has_owner}, stack);
    }
  }
}

void StackReader::EndSample() {
  const auto is_hook = [](const Address& address) {
    return address.binary.ends_with("/libbench-hook.so") || address.binary == "/bench/hook";
  };
  if (!addresses_.empty() && std::ranges::none_of(addresses_, is_hook) &&
      samples_.stacks.size() < kMostSamples) {
    const PythonTimeline::Moment* python = PythonMoment();
    std::vector<StackFrame> stack;
    if (python != nullptr) {
      samples_.has_python = true;
      stack = PythonFrames(*python);
      addresses_.erase(std::ranges::find(addresses_, "_PyEval_EvalFrameDefault", &Address::symbol),
                       addresses_.end());
      std::erase_if(addresses_,
                    [](const Address& address) { return IsInterpreter(address.binary); });
    }
    const auto own = std::ranges::find_if_not(addresses_, IsSystemLibrary, &Address::binary);
    if (own != addresses_.end()) {
      // Python's own built-in functions count for their callers.
      if (python != nullptr && !python->native_function.empty())
        Push({PythonFrame(python->native_function, "").name}, stack);
      if (own->symbol.empty() && !own->binary.starts_with("/usr/"))
        ++samples_.without_symbols[Shorten(PrintableLine(FileName(own->binary)), 100)];
    }
    AddNativeFrames(python != nullptr, stack);
    if (stack.empty()) stack.push_back({"[unknown]"});
    samples_.stacks.push_back(std::move(stack));
  }
  addresses_.clear();
}

ProcessSamples StackReader::Finish() && {
  EndSample();
  return std::move(samples_);
}

}  // namespace bench
