#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/explain/python_timeline.h"
#include "analysis/growth.h"

namespace bench {

struct ProcessSamples {
  std::vector<std::vector<StackFrame>> stacks;
  std::map<std::string, int> without_symbols;  // How many of them each such binary has.
  int64_t lost = 0;
  bool has_python = false;
};

// Turns the untrusted output of `perf script` into stacks. In a Python process, the Python frames
// take the place of the interpreter's.
class StackReader {
 public:
  static constexpr size_t kMostSamples = 20'000;

  struct Sources {
    // The content of a thread's Python timeline, or nothing.
    std::function<std::string(const std::string& thread_name)> timeline;
    // Paths are shown from these folders on, so that they are equal on both sides.
    std::vector<std::string> folders;
    std::string adapter_folder;  // Frames from there outwards are not the user's. May be empty.
  };

  explicit StackReader(Sources sources) : sources_(std::move(sources)) {}

  void Take(std::string_view line);
  ProcessSamples Finish() &&;

 private:
  struct Address {
    std::string symbol;  // Empty if unknown.
    std::string binary;
  };

  void StartSample(std::string_view header);
  void NoteNewName(const std::string& change);
  void EndSample();
  // Null unless the sample is of a Python process.
  const PythonTimeline::Moment* PythonMoment();
  std::vector<StackFrame> PythonFrames(const PythonTimeline::Moment& moment) const;
  void AddNativeFrames(bool is_python, std::vector<StackFrame>& stack);

  Sources sources_;
  ProcessSamples samples_;
  std::map<std::string, PythonTimeline> timelines_;
  std::map<std::string, std::string> main_threads_;  // Of the Python processes, by their ids.
  std::map<std::string, StackFrame> frames_by_symbol_;

  // Of the sample that is being read.
  std::string thread_name_;
  std::string process_;
  int64_t nanoseconds_ = 0;
  std::vector<Address> addresses_;  // The innermost first.
};

}  // namespace bench
