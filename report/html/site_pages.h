// The pages that only a controller shows.
#pragma once

#include <optional>

#include "base/status.h"
#include "proto/archive_service.pb.h"
#include "report/html/branch_pages.h"
#include "report/html/page.h"

namespace bench {

struct HomeFacts {
  v1::QueueListing queue;
  v1::RunnerListing runners;
  v1::history::ChangeListing changes;
  absl::StatusOr<v1::archive::RunListing> runs;  // The rest is shown also if the archive is broken.
  std::vector<v1::history::Bisection> bisections;
  Repositories repositories;
  std::string search;
  bool is_first_page = true;
};

std::string HomePage(const HomeFacts& facts);
std::string ErrorPage(const std::string& title, const std::string& message, bool may_browse = true);
std::string StoragePage(const v1::archive::Storage& storage);

}  // namespace bench
