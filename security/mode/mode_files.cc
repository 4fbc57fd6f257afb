#include "security/mode/mode_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"

namespace bench {

absl::StatusOr<std::string> ModeFiles::ReadMarker() const {
  ASSIGN_OR_RETURN(std::string text, ReadText(marker));
  std::erase_if(text, absl::ascii_isspace);
  return Lowercase(text);
}

absl::StatusOr<std::vector<Unit>> ModeFiles::ReadSavedUnits() const {
  std::vector<Unit> saved;
  std::error_code error;
  if (!fs::exists(state_file, error) && !error) return saved;
  ASSIGN_OR_RETURN(const std::string text, ReadText(state_file));
  for (const std::string& line : Split(text, '\n')) {
    const std::vector<std::string> fields = Split(Trim(line), '|');
    if (fields.empty()) continue;
    if (fields.size() != 3 || !std::ranges::all_of(fields, IsUnitName)) {
      return BadInput("{} has the line {}, where UNIT|ENABLED|ACTIVE belongs. Mend or remove it.",
                      state_file.string(), Quote(line));
    }
    saved.push_back({fields[0], Lowercase(fields[1]), Lowercase(fields[2])});
  }
  return saved;
}

absl::Status ModeFiles::SaveUnits(const std::vector<Unit>& saved) const {
  std::string text;
  for (const Unit& unit : saved) {
    text += fmt::format("{}|{}|{}\n", unit.name, unit.enabled, unit.active);
  }
  return WriteFile(state_file, text);
}

std::vector<std::string> ModeFiles::UnitNames(const std::vector<Unit>& saved) const {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const Unit& unit : saved) add(unit.name);
  for (const std::string& name : units) add(name);
  return names;
}

}  // namespace bench
