#pragma once

#include <functional>
#include <string>

#include "proto/report.pb.h"

namespace bench {

struct Document;

enum class Format { kText, kMarkdown, kJson, kCsv, kHtml };

struct RenderOptions {
  Format format = Format::kText;
  bool include_metrics = false;  // Also those that did not change. JSON always has them.
  bool all_cases = false;        // Also the cleared ones, and all rows of long tables.
  size_t columns = 80;           // Of text.
  bool shorten_names = false;    // Those too long for a line. For a terminal, not for a pipe.
};

// Ends with a newline. Markdown is kept to what fits a GitHub comment.
std::string Render(const v1::Report& report, const RenderOptions& options);

// As Markdown, or else as text.
std::string Render(const Document& document, const RenderOptions& options);

// GitHub takes 65,536 characters in a comment and 65,535 in a check run. Bytes are never fewer.
inline constexpr size_t kMaxCommentBytes = 65535;

// Asks `render` to show fewer and fewer cases, until its text fits a comment or none is left.
std::string FitComment(size_t cases, const std::function<std::string(size_t shown)>& render);

}  // namespace bench
