#include "report/history_report.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/bisection.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using history_record::Bisection;
using Json = nlohmann::ordered_json;

std::string Name(const Bisection& bisection, int index) {
  if (index < 0 || index >= bisection.refs_size()) return "an unknown version";  // A damaged row.
  const std::string& ref = bisection.refs(index);
  return Literal(ref.find(':') == std::string::npos ? ShortCommit(ref) : ref);
}

bool IsOnlyAPart(const Bisection& finding, double threshold) {
  constexpr double kMostOfIt = 0.7;
  const double whole = std::abs(finding.effect());
  const double part = finding.has_ratio() ? std::abs(std::log(finding.ratio())) : whole;
  return part < kMostOfIt * whole && whole - part > std::log1p(threshold);
}

// In the order of the history. A search that has no answer comes first.
std::vector<const Bisection*> FindingsOf(const Bisection& bisection) {
  std::vector<const Bisection*> findings;
  for (const Bisection& finding : bisection.findings()) findings.push_back(&finding);
  if (findings.empty() || !HasEnded(bisection) || bisection.stage() == Bisection::FAILED ||
      bisection.stage() == Bisection::CANCELLED)
    findings.push_back(&bisection);
  std::ranges::reverse(findings);
  return findings;
}

std::string DescribeFinding(const Bisection& finding) {
  if (finding.measure() != kFailure) {
    return DescribeShift(finding.measure(),
                         finding.has_ratio() ? finding.ratio() : std::exp(finding.effect()));
  }
  if (finding.bad_status() == v1::CaseReport::MISMATCH) return "gives another result";
  return finding.bad_status() == v1::CaseReport::REMOVED ? "is no longer offered" : "fails";
}

std::string Conclusion(const Bisection& bisection, const Bisection& finding) {
  const std::string what = Literal(finding.case_name()) + " " + DescribeFinding(finding);
  const std::string good = Name(bisection, finding.good());
  const std::string bad = Name(bisection, finding.bad());
  const std::string end =
      Name(bisection, finding.has_end() ? finding.end() : bisection.refs_size() - 1);
  switch (finding.stage()) {
    case Bisection::FOUND:
      if (IsOnlyAPart(finding, bisection.submission().settings().noise_threshold())) {
        return fmt::format(
            "{} has a part of the {} between the ends: against {}, {}. For the rest, bisect before "
            "and after it.",
            bad, Change(std::exp(finding.effect())), good, what);
      }
      if (&finding != FindingsOf(bisection).front())
        return fmt::format("Later, {} is bad: against {}, {}.", bad, good, what);
      return fmt::format(
          "{} is the first {} one: against {}, {}.", bad,
          MeasureNamed(finding.measure()).VerdictOn(finding.effect() > 0) == v1::WORSE ? "bad"
                                                                                       : "changed",
          good, what);
    case Bisection::RANGE:
      return fmt::format("After {} and up to {}, {}. Those in between could not be measured.", good,
                         bad, what);
    case Bisection::UNCONFIRMED:
      return fmt::format(
          "After {} and up to {}, {}, but no single one was confirmed. It may have come by "
          "degrees.",
          good, bad, what);
    case Bisection::NO_DIFFERENCE:
      return fmt::format("There is no difference between {} and {}.", good, end);
    case Bisection::INCONCLUSIVE:
      return fmt::format(
          "From {} to {}, it seems that {}, but that was not settled. Raise --max-pairs or "
          "--budget.",
          good, end, what);
    case Bisection::CONFIRMING_ENDS:
      return fmt::format("Bisection {} is confirming that its ends differ.", bisection.id());
    case Bisection::SEARCHING:
      return fmt::format("Bisection {} is searching, with {} left after {} and up to {}.",
                         bisection.id(), bisection.bad() - bisection.good(), good, bad);
    case Bisection::CONFIRMING_CULPRIT:
      return fmt::format("Bisection {} is confirming that it is {}.", bisection.id(), bad);
    default:
      return fmt::format("Bisection {} {}.", bisection.id(),
                         bisection.stage() == Bisection::FAILED ? "failed" : "was cancelled");
  }
}

std::string Conclusions(const Bisection& bisection) {
  std::vector<std::string> sentences;
  for (const Bisection* finding : FindingsOf(bisection))
    sentences.push_back(Conclusion(bisection, *finding));
  return Join(sentences, " ");
}

Json FindingJson(const Bisection& bisection, const Bisection& finding) {
  const Bisection::Stage stage = finding.stage();
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const bool is_failure = finding.measure() == kFailure && finding.effect() != 0;
  Json json = {
      {"outcome", Lowercase(Bisection::Stage_Name(stage))},
      {"summary", WithoutMarks(Conclusion(bisection, finding))},
      {"message", or_null(finding.message())},
      {"case", or_null(finding.case_name())},
      {"measure", or_null(finding.measure())},
      {"status",
       is_failure ? Json(Lowercase(v1::CaseReport::Status_Name(finding.bad_status()))) : Json()},
      {"error", or_null(finding.error())},
      {"first_bad", stage == Bisection::FOUND ? Json(bisection.refs(finding.bad())) : Json()},
      {"last_good", nullptr},
      {"range", Json::array()},
      {"ratio", finding.has_ratio() ? Json(finding.ratio()) : Json()}};
  if (stage == Bisection::FOUND || stage == Bisection::RANGE || stage == Bisection::UNCONFIRMED) {
    json["last_good"] = bisection.refs(finding.good());
    for (int i = finding.good() + 1; i <= finding.bad(); ++i)
      json["range"].push_back(bisection.refs(i));
  }
  return json;
}

}  // namespace

std::string DescribeShift(const std::string& measure, double ratio) {
  if (measure == kFailure) return "fails, or gives another result";
  const Measure known = MeasureNamed(measure);
  if (!IsCost(known)) return known.words.is + " " + ChangeInWords(ratio, known);
  return fmt::format("takes {} {} by {}", Literal(known.metric), ratio > 1 ? "up" : "down",
                     Percent(ratio - 1));
}

std::string DescribePlace(const history_record::Change& change) {
  if (change.kind() == kDependenciesKind)
    return fmt::format("at {}: {}", ShortCommit(change.to_commit()), Literal(change.subject()));
  if (change.has_first_bad()) return "at " + ShortCommit(change.first_bad());
  return fmt::format("from {} to {}", ShortCommit(change.from_commit()),
                     ShortCommit(change.to_commit()));
}

Document LayOutChanges(const history_record::ChangeListing& listing) {
  if (listing.changes().empty())
    return {"No change has been found. A controller finds them when it watches a branch."};
  Section section;
  for (const history_record::Change& change : listing.changes()) {
    section.notes.push_back(
        {fmt::format("{}: {} {}, a {} {} ({}, job {}).{}", change.id(), Literal(change.case_name()),
                     DescribeShift(change.measure(), change.ratio()), change.kind(),
                     DescribePlace(change), Literal(change.project()), change.job(),
                     change.has_expected() ? " Expected: " + Literal(change.expected()) : "")});
  }
  if (listing.has_next_before())
    section.notes.push_back(
        {fmt::format("For older ones, pass --before {}.", listing.next_before())});
  return {Count(listing.changes_size(), "change") + ", the newest first.", {section}};
}

Document LayOutBisection(const Bisection& bisection) {
  Section section;
  const auto add_subject = [&](const Bisection& finding) {
    if (finding.stage() == Bisection::FOUND && !finding.subject().empty())
      section.notes.push_back({bisection.refs(finding.bad()) + ": " + Literal(finding.subject())});
  };
  add_subject(bisection);
  for (const Bisection* finding : FindingsOf(bisection)) {
    if (finding->bad() != bisection.bad()) add_subject(*finding);
    if (!finding->error().empty())
      section.notes.push_back({"At " + Name(bisection, finding->bad()) + ":", finding->error()});
    if (!finding->message().empty()) section.notes.push_back({"Note:", finding->message()});
  }
  for (const int index : bisection.reverted())
    section.notes.push_back({Name(bisection, index) + " changed it too, but was reverted later."});
  std::vector<std::string> skipped;
  for (const int index : bisection.skipped()) skipped.push_back(Name(bisection, index));
  if (!skipped.empty()) section.notes.push_back({"Skipped: " + Join(skipped, ", ")});
  section.notes.push_back(
      {fmt::format("It searched {}, with the jobs {}.", Count(bisection.refs_size() - 1, "version"),
                   fmt::join(bisection.jobs(), ", "))});
  return {Conclusions(bisection), {section}};
}

Json BisectionJson(const Bisection& bisection) {
  Json json = {{"bisection", std::to_string(bisection.id())}};
  json.update(FindingJson(bisection, bisection));
  json["summary"] = WithoutMarks(Conclusions(bisection));
  for (const char* list : {"findings", "skipped", "reverted", "jobs"}) json[list] = Json::array();
  for (const Bisection* finding : FindingsOf(bisection)) {
    if (finding->effect() != 0) json["findings"].push_back(FindingJson(bisection, *finding));
  }
  for (const int index : bisection.skipped()) json["skipped"].push_back(bisection.refs(index));
  for (const int index : bisection.reverted()) json["reverted"].push_back(bisection.refs(index));
  for (const int64_t job : bisection.jobs()) json["jobs"].push_back(std::to_string(job));
  return json;
}

}  // namespace bench
