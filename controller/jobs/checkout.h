// Turns a commit into all that a checkout of it holds: its submodules and its Git LFS files too.
#pragma once

#include <set>

#include "controller/jobs/tree_editor.h"
#include "proto/job.pb.h"

namespace bench {

// For a submodule that can't be had.
inline constexpr const char* kHowToGetSubmodules =
    "A submodule is fetched only from the URL in a trusted commit's .gitmodules, or from the clone "
    "at --repo. Run `git submodule update --init --recursive` in a clone, and pass that as --repo.";

class Checkout {
 public:
  // A repository, or one of its submodules.
  struct Module {
    std::string address;  // A URL, or an absolute path.
    std::string commit;
    // The commit whose .gitmodules may say where to fetch from, or empty. It must be a trusted one,
    // or a stranger would choose what the controller reaches.
    std::string guide;
    std::string prefix;  // Its path with a last slash. Empty at the top.
    int depth = 0;
  };

  // Sets the side's tree, and says there what could not be had. `with_edits` adds those of the
  // working copy at `top.address`, and of its submodules.
  static absl::Status Fill(const fs::path& mirror, const Module& top, bool with_edits,
                           const v1::Settings& settings, const Cancelled& cancelled,
                           v1::Side& side);

 private:
  struct Listing {
    std::map<std::string, std::string> submodules;  // Their commits, by path.
    std::set<std::string> programs;                 // The files that may be run.
    bool has_attributes = false;
  };
  struct Declared {
    std::string name;
    std::string url;
  };

  Checkout(const fs::path& mirror, bool with_edits, const v1::Settings& settings,
           const Cancelled& cancelled, v1::Side& side)
      : mirror_(mirror),
        git_(mirror, cancelled),
        with_edits_(with_edits),
        settings_(settings),
        cancelled_(cancelled),
        side_(side) {}

  absl::StatusOr<std::string> TreeOf(const Module& module);
  absl::StatusOr<Listing> List(const std::string& tree) const;
  // What that tree's .gitmodules says of the path. Empty if nothing.
  Declared DeclaredIn(const std::string& tree, const std::string& path) const;
  // Where the submodule may be fetched from, those on this machine first.
  std::vector<std::string> SourcesOf(const Module& parent, const std::string& path) const;
  // Nothing if none of its sources has the commit.
  absl::StatusOr<std::optional<Module>> FetchSubmodule(const Module& parent,
                                                       const std::string& path,
                                                       const std::string& commit);
  // As `git update-index --index-info` takes them: the LFS files whose content is at hand.
  absl::StatusOr<std::string> UnfilteredFiles(const Module& module, const std::string& tree,
                                              const Listing& listing);

  const fs::path& mirror_;
  Git git_;
  bool with_edits_;
  const v1::Settings& settings_;
  const Cancelled& cancelled_;
  v1::Side& side_;
  size_t submodules_ = 0;
};

}  // namespace bench
