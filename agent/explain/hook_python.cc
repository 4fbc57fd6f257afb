// Part of libbench-hook.so. In a Python process, it writes down which Python functions each thread
// was in at which time (agent/explain/python_timeline.h), since perf sees only the interpreter.
// A sampler of Python stacks would see neither page faults nor the threads of a native library.

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

// The few parts of Python's C interface that this needs. They are null in other programs.
struct PyObject;
struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject*, PyObject*);
  int flags;
  const char* doc;
};
extern "C" {
[[gnu::weak]] int PySys_AddAuditHook(int (*)(const char*, PyObject*, void*), void*);
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] void PyEval_SetProfile(int (*)(PyObject*, PyObject*, int, PyObject*), PyObject*);
[[gnu::weak]] PyObject* PyFrame_GetBack(PyObject*);
[[gnu::weak]] PyObject* PyFrame_GetCode(PyObject*);
[[gnu::weak]] PyObject* PyObject_GetAttrString(PyObject*, const char*);
[[gnu::weak]] PyObject* PyObject_CallMethod(PyObject*, const char*, const char*, ...);
[[gnu::weak]] PyObject* PyImport_ImportModule(const char*);
[[gnu::weak]] PyObject* PyCFunction_NewEx(PyMethodDef*, PyObject*, PyObject*);
[[gnu::weak]] PyObject* Py_BuildValue(const char*, ...);
[[gnu::weak]] const char* PyUnicode_AsUTF8(PyObject*);
[[gnu::weak]] void PyErr_Clear();
[[gnu::weak]] void Py_IncRef(PyObject*);
[[gnu::weak]] void Py_DecRef(PyObject*);
}

namespace {

constexpr int64_t kNanosecondsBetweenLines = 200'000;
constexpr size_t kMostFrames = 128;
constexpr int kMostNameBytes = 250;
// Of the events that a profile function gets.
constexpr int kCall = 0;
constexpr int kNativeException = 5;
constexpr int kNativeReturn = 6;

struct Thread {
  int file = -1;
  int64_t written_at = 0;
  // As in the last line, the outermost first. It holds a reference to each.
  std::array<PyObject*, kMostFrames> codes{};
  size_t depth = 0;
};
thread_local Thread own_thread;
pthread_key_t closer_at_thread_end;

int64_t Now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// perf knows the thread by another id, so the thread takes the name of its file.
void OpenTimeline() {
  std::array<char, 16> name{};
  std::snprintf(name.data(), name.size(), "py-%d", gettid());
  const char* folder = std::getenv("BENCH_STACKS");  // NOLINT(concurrency-mt-unsafe)
  const int stacks = folder == nullptr ? -1 : open(folder, O_DIRECTORY | O_CLOEXEC);
  own_thread = {.file =
                    openat(stacks, name.data(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
  close(stacks);
  prctl(PR_SET_NAME, name.data());
}

// Python's lock lets only one thread write a line at a time.
class Line {
 public:
  Line(int64_t time, size_t kept) : size_(std::sprintf(text_.data(), "%ld %zu", time, kept)) {}

  // Adds a tab and the first of those attributes that the object has.
  void Add(PyObject* object, const char* attribute, const char* other_attribute = nullptr) {
    PyObject* value = PyObject_GetAttrString(object, attribute);
    const char* text = value == nullptr ? nullptr : PyUnicode_AsUTF8(value);
    if (text == nullptr) PyErr_Clear();
    if (text == nullptr && other_attribute != nullptr) return Add(object, other_attribute);
    char* start = text_.data() + size_;
    size_ += std::sprintf(start, "\t%.*s", kMostNameBytes, text == nullptr ? "?" : text);
    std::replace_if(
        start + 1, text_.data() + size_, [](char c) { return c == '\t' || c == '\n'; }, ' ');
    Py_DecRef(value);
  }

  void Write(int file) {
    text_[size_] = '\n';
    [[maybe_unused]] const ssize_t written = write(file, text_.data(), size_ + 1);
  }

 private:
  static inline std::array<char, (2 * kMostFrames + 2) * (kMostNameBytes + 1)> text_;
  size_t size_;
};

// The stack just before this event stands for all the time since the last line.
int OnEvent(PyObject* /*unused*/, PyObject* frame, int event, PyObject* native_function) {
  Thread& thread = own_thread;
  const int64_t now = Now();
  if (now - thread.written_at < kNanosecondsBetweenLines) return 0;

  std::array<PyObject*, kMostFrames> codes{};
  size_t depth = 0;
  Py_IncRef(frame);
  for (bool has_run = event != kCall; frame != nullptr; has_run = true) {
    if (has_run && depth < kMostFrames) codes[depth++] = PyFrame_GetCode(frame);
    PyObject* caller = depth < kMostFrames ? PyFrame_GetBack(frame) : nullptr;
    Py_DecRef(frame);
    frame = caller;
  }
  std::reverse(codes.begin(), codes.begin() + depth);

  const size_t kept = std::mismatch(codes.begin(), codes.begin() + std::min(depth, thread.depth),
                                    thread.codes.begin())
                          .first -
                      codes.begin();
  Line line(now, kept);
  for (size_t i = kept; i < depth; ++i) {
    line.Add(codes[i], "co_qualname", "co_name");
    line.Add(codes[i], "co_filename");
  }
  if (event == kNativeReturn || event == kNativeException)
    line.Add(native_function, "__qualname__");
  line.Write(thread.file);

  std::swap(thread.codes, codes);
  std::swap(thread.depth, depth);
  std::for_each_n(codes.begin(), depth, Py_DecRef);
  thread.written_at = Now();
  return 0;
}

void FollowThisThread() {
  OpenTimeline();
  pthread_setspecific(closer_at_thread_end, &own_thread);
  PyEval_SetProfile(OnEvent, nullptr);
}

PyObject* OnFirstEventOfThread(PyObject* /*unused*/, PyObject* /*event*/) {
  FollowThisThread();
  return Py_BuildValue("");
}

void FollowNewThreads() {
  constexpr int kTakesTuple = 1;
  static PyMethodDef method{"follow", OnFirstEventOfThread, kTakesTuple, nullptr};
  PyObject* threading = PyImport_ImportModule("threading");
  if (threading == nullptr ||
      PyObject_CallMethod(threading, "setprofile", "N",
                          PyCFunction_NewEx(&method, nullptr, nullptr)) == nullptr)
    PyErr_Clear();
}

int OnAuditEvent(const char* event, PyObject* /*arguments*/, void* /*unused*/) {
  static bool has_started = false;
  if (has_started || std::strcmp(event, "exec") != 0 || Py_IsInitialized() == 0) return 0;
  has_started = true;
  pthread_key_create(&closer_at_thread_end, [](void* /*thread*/) { close(own_thread.file); });
  FollowNewThreads();
  FollowThisThread();
  pthread_atfork(nullptr, nullptr, OpenTimeline);
  return 0;
}

[[gnu::constructor]] void HookPython() {
  if (PySys_AddAuditHook != nullptr && PyFrame_GetBack != nullptr)
    PySys_AddAuditHook(OnAuditEvent, nullptr);
}

}  // namespace
