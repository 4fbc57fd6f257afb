#include "report/history_report.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/probe.h"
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

bool IsOnlyAPart(const Bisection& bisection) {
  constexpr double kMostOfIt = 0.7;
  const double whole = std::abs(bisection.effect());
  const double part = bisection.has_ratio() ? std::abs(std::log(bisection.ratio())) : whole;
  return part < kMostOfIt * whole &&
         whole - part > std::log1p(bisection.submission().settings().noise_threshold());
}

std::string Conclusion(const Bisection& bisection) {
  const double ratio = bisection.has_ratio() ? bisection.ratio() : std::exp(bisection.effect());
  const std::string what =
      Literal(bisection.case_name()) + " " + DescribeShift(bisection.measure(), ratio);
  const std::string good = Name(bisection, bisection.good());
  const std::string bad = Name(bisection, bisection.bad());
  switch (bisection.stage()) {
    case Bisection::FOUND:
      if (IsOnlyAPart(bisection)) {
        return fmt::format(
            "{} has a part of the {} between the ends: against {}, {}. For the rest, bisect before "
            "and after it.",
            bad, Change(std::exp(bisection.effect())), good, what);
      }
      return fmt::format(
          "{} is the first {} one: against {}, {}.", bad,
          MeasureNamed(bisection.measure()).VerdictOn(bisection.effect() > 0) == v1::WORSE
              ? "bad"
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
      return fmt::format("There is no difference between {} and {}.", good,
                         Name(bisection, bisection.refs_size() - 1));
    case Bisection::INCONCLUSIVE:
      return fmt::format(
          "From {} to {}, it seems that {}, but that was not settled. Raise --max-pairs or "
          "--budget.",
          good, Name(bisection, bisection.refs_size() - 1), what);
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

}  // namespace

std::string DescribeShift(const std::string& measure, double ratio) {
  if (measure == kFailure) return "fails, or gives another result";
  const Measure known = MeasureNamed(measure);
  if (!IsCost(known)) return known.words.is + " " + ChangeInWords(ratio, known);
  return fmt::format("takes {} {} by {}", Literal(known.metric), ratio > 1 ? "up" : "down",
                     Percent(ratio - 1));
}

std::string DescribePlace(const history_record::Change& change) {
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
  if (bisection.stage() == Bisection::FOUND && !bisection.subject().empty())
    section.notes.push_back(
        {bisection.refs(bisection.bad()) + ": " + Literal(bisection.subject())});
  if (!bisection.message().empty()) section.notes.push_back({"Note:", bisection.message()});
  for (const int index : bisection.reverted())
    section.notes.push_back({Name(bisection, index) + " changed it too, but was reverted later."});
  std::vector<std::string> skipped;
  for (const int index : bisection.skipped()) skipped.push_back(Name(bisection, index));
  if (!skipped.empty()) section.notes.push_back({"Skipped: " + Join(skipped, ", ")});
  section.notes.push_back({fmt::format("Among {}, with the jobs {}", bisection.refs_size() - 1,
                                       fmt::join(bisection.jobs(), ", "))});
  return {Conclusion(bisection), {section}};
}

Json BisectionJson(const Bisection& bisection) {
  const Bisection::Stage stage = bisection.stage();
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json = {
      {"bisection", std::to_string(bisection.id())},
      {"outcome", Lowercase(Bisection::Stage_Name(stage))},
      {"summary", WithoutMarks(Conclusion(bisection))},
      {"message", or_null(bisection.message())},
      {"case", or_null(bisection.case_name())},
      {"measure", or_null(bisection.measure())},
      {"first_bad", stage == Bisection::FOUND ? Json(bisection.refs(bisection.bad())) : Json()},
      {"last_good", nullptr},
      {"range", Json::array()},
      {"ratio", bisection.has_ratio() ? Json(bisection.ratio()) : Json()},
      {"skipped", Json::array()},
      {"reverted", Json::array()},
      {"jobs", Json::array()}};
  if (stage == Bisection::FOUND || stage == Bisection::RANGE || stage == Bisection::UNCONFIRMED) {
    json["last_good"] = bisection.refs(bisection.good());
    for (int i = bisection.good() + 1; i <= bisection.bad(); ++i)
      json["range"].push_back(bisection.refs(i));
  }
  for (const int index : bisection.skipped()) json["skipped"].push_back(bisection.refs(index));
  for (const int index : bisection.reverted()) json["reverted"].push_back(bisection.refs(index));
  for (const int64_t job : bisection.jobs()) json["jobs"].push_back(std::to_string(job));
  return json;
}

}  // namespace bench
