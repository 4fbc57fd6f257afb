// What `benchctl backup list` and `benchctl archive mend` print.
#pragma once

#include "proto/archive_service.pb.h"
#include "report/document.h"

namespace bench {

Document LayOutBackups(const v1::archive::BackupListing& listing);
Document LayOutMending(const v1::archive::MendReceipt& receipt);

}  // namespace bench
