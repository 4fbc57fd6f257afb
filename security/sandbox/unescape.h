// Undoes the escapes with which programs quote text, and remembers where each byte came from.
#pragma once

#include <string>
#include <vector>

namespace bench {

struct Unescaped {
  static Unescaped Verbatim(std::string_view text);
  // What this may have been before it was quoted once: by a URL, JSON, Python or Rust. Each
  // differs from this.
  std::vector<Unescaped> Readings() const;

  std::string text;
  // Of each byte and of the end, the place in the first text.
  std::vector<size_t> origins;
};

// "%40" becomes "@".
std::string WithoutPercentEscapes(std::string_view text);

}  // namespace bench
