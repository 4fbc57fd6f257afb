#include "controller/jobs/projects.h"

#include "base/folders.h"
#include "base/text.h"
#include "proto/work.h"

namespace bench {

std::vector<fs::path> Projects::ShippedFiles() {
  std::error_code ignored;
  std::vector<fs::path> files(fs::directory_iterator(ShippedProfiles(), ignored), {});
  std::erase_if(files, [](const fs::path& file) { return file.stem() == kAnyProject; });
  return files;
}

Projects Projects::ForOwnUser() {
  Projects projects;
  for (const fs::path& file : ShippedFiles()) projects.files_[file.stem()] = file;
  projects.files_[kAnyProject] = ShippedProfiles() / "any.yaml";
  return projects;
}

absl::StatusOr<Projects> Projects::Shared(const std::vector<fs::path>& files) {
  Projects projects;
  projects.is_shared_ = true;
  for (const fs::path& file : files) {
    ASSIGN_OR_RETURN(const Profile profile, Profile::Load(file));
    const auto [entry, is_new] =
        projects.files_.emplace(Lowercase(profile.description.name()), file);
    if (!is_new) {
      return BadInput("{} and {} are both named {}. Rename one.", entry->second.string(),
                      file.string(), Quote(entry->first));
    }
  }
  return projects;
}

absl::StatusOr<Profile> Projects::Load(const v1::ProjectChoice& choice) const {
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const auto& [name, unused] : files_) names.push_back(name);
  const bool is_file = choice.project().starts_with('/');
  if (is_shared_ && (is_file || !choice.repository().empty())) {
    return BadInput(
        "a shared controller takes neither --project FILE nor --repo. Name one of the profiles "
        "that `projects:` in controller.yaml lists: {}.",
        Join(names, ", "));
  }
  const auto named = files_.find(Lowercase(choice.project()));
  if (!is_file && named == files_.end()) {
    return BadInput("unknown project {}: {}.{}", Quote(choice.project()),
                    is_shared_ ? "`projects:` in controller.yaml has no profile of that name"
                               : "it is neither a profile's name nor a file",
                    Suggestion(choice.project(), names));
  }
  ASSIGN_OR_RETURN(Profile profile,
                   Profile::Load(is_file ? fs::path(choice.project()) : named->second));
  if (!choice.repository().empty()) profile.repository = choice.repository();
  return profile;
}

}  // namespace bench
