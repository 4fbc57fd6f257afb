#pragma once

#include <map>

#include "proto/archive_service.pb.h"
#include "report/html/page.h"

namespace bench {

// `repositories` has each project's URL. Commits are linked where that is on the web.
// `address` is the page's own, without an offset.
std::string HistoryPage(const v1::archive::History& history,
                        const v1::history::ChangeListing& changes,
                        const std::map<std::string, std::string>& repositories,
                        const std::string& address);

}  // namespace bench
