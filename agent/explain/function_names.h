// Names by which a function is the same in two builds. Symbols are untrusted, and what comes out
// is printable and short.
#pragma once

#include <string>
#include <string_view>

#include "analysis/growth.h"

namespace bench {

// From a demangled symbol of Rust, C or C++. Hashes, generic arguments and the compiler's suffixes
// go. A closure counts as the function around it, and `<T as Trait>::f` as `T::f`.
StackFrame NativeFrame(std::string_view symbol);

// A comprehension or a lambda counts as the function around it.
StackFrame PythonFrame(std::string_view qualified_name, std::string_view file);

}  // namespace bench
