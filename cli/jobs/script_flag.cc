#include "cli/jobs/script_flag.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kMaxNotebookBytes = 64 * kMiB;

bool IsNotebook(const fs::path& path) { return Lowercase(path.extension().string()) == ".ipynb"; }

}  // namespace

absl::StatusOr<v1::Work::Script> TakeLines(std::string& typed) {
  v1::Work::Script script;
  const size_t colon = typed.rfind(':');
  if (colon == std::string::npos || Exists(typed) || typed.find('/', colon) != std::string::npos)
    return script;
  const std::string lines = absl::StrReplaceAll(typed.substr(colon + 1), {{"–", "-"}});
  const size_t dash = lines.find('-');
  int first = 0;
  int last = 0;
  if (!absl::SimpleAtoi(lines.substr(0, dash), &first) ||
      !absl::SimpleAtoi(dash == std::string::npos ? lines : lines.substr(dash + 1), &last) ||
      first < 1 || last < first) {
    return BadInput("--script takes the first and the last line to time, as FILE.py:5-7, not {}.",
                    Quote(typed));
  }
  typed.resize(colon);
  if (IsNotebook(typed))
    return BadInput("a notebook has no line numbers. Save it as a script, or time it whole.");
  script.set_first_line(first);
  script.set_last_line(last);
  return script;
}

absl::StatusOr<std::string> ReadScript(const fs::path& path) {
  if (!IsNotebook(path)) return ReadFile(path, kMiB);
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxNotebookBytes));
  const auto notebook = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!notebook.contains("cells") || !notebook["cells"].is_array()) {
    return BadInput("{} is no notebook of format 4. Open it in Jupyter, and save it again.",
                    Quote(path.string()));
  }
  nlohmann::json cells = nlohmann::json::array();
  for (const nlohmann::json& cell : notebook["cells"]) {
    if (!cell.contains("source") || !cell.contains("cell_type") || cell["cell_type"] != "code")
      continue;
    std::string source;
    // The source is a text or a list of them, and this loop takes either.
    for (const nlohmann::json& line : cell["source"]) {
      if (line.is_string()) source += line.get<std::string>();
    }
    cells.push_back({{"cell_type", "code"}, {"source", source}});
  }
  return nlohmann::json{{"cells", cells}}.dump();
}

}  // namespace bench
