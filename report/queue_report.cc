#include "report/queue_report.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "base/utc.h"
#include "report/document.h"
#include "report/json_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kPhaseLength = 22;

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json JobJson(const v1::JobStatus& job) {
  return {{"job", std::to_string(job.job())},
          {"state", Word(job.state())},
          {"place", job.has_place() ? Json(job.place()) : Json()},
          {"phase", Phase(job)},
          {"project", job.project()},
          {"owner", OrNull(job.owner())},
          {"base", job.base_ref()},
          {"candidate", OrNull(job.candidate_ref())},
          {"runner", OrNull(job.runner())},
          {"attempt", job.attempt()},
          {"background", job.background()},
          {"submitted_at", job.submitted_at()},
          {"expected_start", OrNull(job.expected_start())},
          {"seconds_to_start",
           job.has_seconds_to_start() ? JsonNumber(std::round(job.seconds_to_start())) : Json()},
          {"obstacle", OrNull(job.obstacle())}};
}

std::vector<std::string> JobRow(const v1::JobStatus& job) {
  std::string title = fmt::format("{}: {}", job.job(), Literal(job.base_ref()));
  if (!job.candidate_ref().empty()) title += " vs " + Literal(job.candidate_ref());
  const bool yields = job.background() && job.state() == v1::QUEUED;
  const std::string phase = yields ? "queued (background)" : Phase(job);
  return {title, job.has_place() ? std::to_string(job.place()) : "",
          Literal(Shorten(phase.substr(0, yields ? phase.size() : phase.find(" (")), kPhaseLength)),
          Literal(job.runner()), ExpectedStart(job)};
}

std::string StateWord(const v1::RunnerStatus& runner) {
  return Lowercase(v1::RunnerStatus::State_Name(runner.state()));
}

}  // namespace

std::string Phase(const v1::JobStatus& status) {
  if (status.state() == v1::QUEUED) return "queued";
  return status.progress().phase().empty() ? "preparing" : status.progress().phase();
}

std::string ExpectedStart(const v1::JobStatus& job) {
  if (job.state() != v1::QUEUED) return "";
  if (!job.has_seconds_to_start()) return "unknown";
  const double seconds = job.seconds_to_start();
  if (seconds < 1) return "now";
  if (seconds < 90) return fmt::format("in {:.0f} s", seconds);
  return seconds < 90 * 60 ? fmt::format("in {:.0f} min", seconds / 60)
                           : fmt::format("in {:.1f} h", seconds / 3600);
}

std::string RenderQueue(const v1::QueueListing& listing, const RenderOptions& options) {
  if (options.format == Format::kJson) {
    Json jobs = Json::array();
    for (const v1::JobStatus& job : listing.jobs()) jobs.push_back(JobJson(job));
    return Dump({{"jobs", jobs}, {"waiting", listing.waiting()}});
  }
  if (listing.jobs().empty()) return Render(Document{"The queue is empty."}, options);
  Section section{.table = {{"Job", "Place", "Phase", "Runner", "Expected start"}, "lrlll"}};
  std::set<std::string> obstacles;
  int running = 0;
  for (const v1::JobStatus& job : listing.jobs()) {
    section.table.rows.push_back(JobRow(job));
    running += job.state() == v1::RUNNING ? 1 : 0;
    if (!job.obstacle().empty() && obstacles.insert(job.obstacle()).second) {
      section.notes.push_back(
          {fmt::format("Job {} can't start: {}", job.job(), Literal(job.obstacle()))});
    }
  }
  if (const int unlisted = listing.waiting() + running - listing.jobs_size(); unlisted > 0) {
    section.notes.push_back({fmt::format("Behind these: {}.", Count(unlisted, "job"))});
  }
  return Render(
      Document{fmt::format("{} running, {} waiting.", running, listing.waiting()), {section}},
      options);
}

std::string RenderRunners(const v1::RunnerListing& listing, const RenderOptions& options) {
  Json runners = Json::array();
  Section section{.table = {{"Runner", "State", "Job", "Last seen"}, "llrl"}};
  for (const v1::RunnerStatus& runner : listing.runners()) {
    const std::string job = runner.job() == 0 ? "" : std::to_string(runner.job());
    runners.push_back(
        {{"name", runner.name()},
         {"state", StateWord(runner)},
         {"job", OrNull(job)},
         {"problem", OrNull(runner.problem())},
         {"last_seen", OrNull(runner.last_seen())},
         {"clock_skew_seconds", JsonNumber(std::round(runner.clock_skew_seconds()))}});
    const std::string name = Literal(runner.name());
    section.table.rows.push_back({name, StateWord(runner), job, runner.last_seen()});
    for (const std::string& remark :
         {runner.problem(), DescribeClockSkew(runner.clock_skew_seconds())}) {
      if (!remark.empty()) section.notes.push_back({name + ": " + Literal(remark)});
    }
  }
  if (options.format == Format::kJson) return Dump({{"runners", runners}});
  if (runners.empty()) return Render(Document{"There are no runners."}, options);
  return Render(Document{Count(runners.size(), "runner") + ".", {section}}, options);
}

std::string RenderTokens(const v1::TokenListing& listing, const RenderOptions& options) {
  Json tokens = Json::array();
  Section section{.table = {{"Token", "May", "Added", "By"}, "llll"}};
  for (const v1::Token& token : listing.tokens()) {
    tokens.push_back({{"name", token.name()},
                      {"read_only", token.read_only()},
                      {"added_at", OrNull(token.added_at())},
                      {"added_by", OrNull(token.added_by())}});
    const char* rights = token.read_only() ? "read" : "read and submit";
    section.table.rows.push_back(
        {Literal(token.name()),
         token.added_at().empty() ? "nothing, as its file is damaged" : rights, token.added_at(),
         Literal(token.added_by())});
  }
  if (options.format == Format::kJson) return Dump({{"tokens", tokens}});
  if (tokens.empty()) return Render(Document{"There are no tokens."}, options);
  return Render(Document{Count(tokens.size(), "token") + ".", {section}}, options);
}

}  // namespace bench
