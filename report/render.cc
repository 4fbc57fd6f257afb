#include "report/render.h"

#include "report/json_report.h"
#include "report/layout.h"

namespace bench {

std::string FitComment(size_t cases, const std::function<std::string(size_t shown)>& render) {
  for (size_t shown = cases;;) {
    std::string text = render(shown);
    if (text.size() <= kMaxCommentBytes || shown == 0) return text;
    shown = std::min(shown * 19 / 20, shown * kMaxCommentBytes / text.size());
  }
}

std::string Render(const Document& document, const RenderOptions& options) {
  if (options.format == Format::kMarkdown) return ToMarkdown(document);
  return ToPlainText(document, options.columns, options.shorten_names);
}

std::string Render(const v1::Report& report, const RenderOptions& options) {
  if (options.format == Format::kJson) return ToJson(report);
  const auto all = static_cast<size_t>(report.cases_size());
  if (options.format == Format::kMarkdown) {
    return FitComment(all, [&](size_t shown) {
      return IsFromResultFiles(report) ? RenderUnpaired(report, options, shown)
                                       : ToMarkdown(LayOut(report, options, shown));
    });
  }
  if (IsFromResultFiles(report)) return RenderUnpaired(report, options, all);
  return ToPlainText(LayOut(report, options, all), options.columns, options.shorten_names);
}

}  // namespace bench
