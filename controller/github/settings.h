// The `github:` section of controller.yaml (docs/operating.md).
#pragma once

#include "flags/command_line.h"
#include "proto/services.pb.h"

namespace bench::github {

struct Settings {
  static absl::StatusOr<Settings> Read(const Arguments& file, const Option& section);

  std::string api_url;     // Without a slash at the end, as is the next.
  std::string public_url;  // Of the controller's pages.
  std::string repository;  // OWNER/NAME.
  v1::ProjectChoice project;
  // Within a workflow, these stand for the controller's pages and for the path of the checkout.
  std::string page_of_run;
  std::string clone_url;
  std::string webhook_secret;  // Empty if the webhook is turned off.
  // A token, or else an App.
  fs::path token_file;
  std::string app_id;
  std::string private_key;
  double poll_seconds = 0;
  bool is_blocking = false;
  bool explains = true;
  bool announces = false;
  v1::Settings job;  // For commands that don't say otherwise.
};

absl::StatusOr<std::string> ReadBaseUrl(const Arguments& arguments, const Option& option);
// No error holds any of it.
absl::StatusOr<std::string> ReadToken(const fs::path& file);

}  // namespace bench::github
