#pragma once

#include "base/json_path.h"
#include "base/status.h"
#include "proto/github.pb.h"

namespace bench::github {

// Nothing unless a person wrote it, and it is or nearly is a command.
std::optional<v1::github::Comment> CommandIn(const nlohmann::json& comment, int64_t pull);

// Someone pressed Re-run.
struct Rerun {
  std::string login;
  std::string commit;
  std::optional<int64_t> check_run;  // Or else all checks of the commit.
};

// What a webhook's delivery asks of us, if anything.
struct Delivery {
  // Bad input unless the body is a JSON object, or a form with one.
  static absl::StatusOr<Delivery> Read(const std::string& event, const std::string& content_type,
                                       const std::string& body);

  std::string repository;
  std::optional<v1::github::Comment> command;
  std::optional<int64_t> pushed_pull;
  std::optional<Rerun> rerun;
};

}  // namespace bench::github
