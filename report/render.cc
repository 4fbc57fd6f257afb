#include "report/render.h"

#include "report/json_report.h"
#include "report/layout.h"

namespace bench {
namespace {

constexpr size_t kMaxCommentLength = 65536;

std::string RenderMarkdown(const v1::Report& report, const RenderOptions& options) {
  // Drops whole cases, the least important first.
  auto shown = static_cast<size_t>(report.cases_size());
  while (true) {
    std::string text = IsFromResultFiles(report)
                           ? RenderUnpaired(report, options, shown)
                           : ToMarkdown(LayOut(report, options.include_metrics, shown));
    if (text.size() <= kMaxCommentLength || shown == 0) return text;
    shown = std::min(shown * 19 / 20, shown * kMaxCommentLength / text.size());
  }
}

}  // namespace

std::string Render(const v1::Report& report, const RenderOptions& options) {
  if (options.format == Format::kJson) return ToJson(report);
  if (options.format == Format::kMarkdown) return RenderMarkdown(report, options);
  const auto all = static_cast<size_t>(report.cases_size());
  if (IsFromResultFiles(report)) return RenderUnpaired(report, options, all);
  return ToPlainText(LayOut(report, options.include_metrics, all), options.columns,
                     options.shorten_names);
}

}  // namespace bench
