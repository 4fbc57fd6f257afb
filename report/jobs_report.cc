#include "report/jobs_report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/archive_report.h"
#include "report/json_report.h"
#include "report/rows.h"

namespace bench {

std::string RenderJobs(const v1::archive::RunListing& listing, const std::string& text,
                       const RenderOptions& options) {
  nlohmann::ordered_json jobs = nlohmann::ordered_json::array();
  Section section;
  for (int i = 0; i < listing.runs_size(); ++i) {
    const v1::archive::Run& run = listing.runs(i);
    const std::string& owner = listing.owners(i);
    nlohmann::ordered_json& job = jobs.emplace_back(RowJson(run));
    job.erase("checksum");
    job["owner"] = owner.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(owner);
    section.notes.push_back({fmt::format(
        "Job {}, {}, {}{}: {}. {}", run.job(), Minute(run.submitted_at()), Literal(run.project()),
        owner.empty() ? "" : ", by " + Literal(owner),
        Literal(DescribeRefs(run.base_ref(), run.candidate_ref())),
        run.summary().empty() ? "It is " + run.state() + "." : Literal(run.summary()))});
  }
  if (options.format == Format::kJson)
    return Dump({{"jobs", jobs}, {"next_before", RowJson(listing)["next_before"]}});
  if (listing.runs().empty()) {
    return Render(Document{text.empty() ? "There are no jobs. `benchctl compare` starts one."
                                        : "No job matches " + Literal(text) + "."},
                  options);
  }
  if (listing.has_next_before())
    section.notes.push_back(
        {fmt::format("For older ones, pass --before {}.", listing.next_before())});
  return Render(Document{Count(listing.runs_size(), "job") + ", the newest first.", {section}},
                options);
}

}  // namespace bench
