#pragma once

#include "proto/archive_service.pb.h"
#include "report/html/branch_pages.h"

namespace bench {

struct HistoryFacts {
  v1::archive::History history;
  std::optional<v1::archive::History> plotted;  // If `history` is only one page of it.
  v1::history::ChangeListing changes;
  std::vector<v1::history::Bisection> bisections;
  Repositories repositories;
  std::string address;  // The page's own, without an offset or a view.
  int64_t offset = 0;
  bool shows_raw_values = false;
};

std::string HistoryPage(const HistoryFacts& facts);

}  // namespace bench
