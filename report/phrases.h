// Numbers, words and the order of cases, alike in every format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/measures.h"
#include "analysis/outcome.h"

namespace bench {

// "185 ms", "1.20 GB", and a bare "0".
std::string Amount(double value, const Measure& measure);
std::string Bytes(double value);
// "512 B", "84.5 kB", "1.20 MB".
std::string Size(int64_t bytes);
// 0.031 is "3.1%", and 0.31 is "31%".
std::string Percent(double share);
// A ratio of 1.31 is "+31%", and one of 85 is "85x".
std::string Change(double ratio);
// "+22%..+39%".
std::string IntervalOfChange(double low, double high);
// A ratio of 0.98 is "2.0% faster", and one of 85 is "85 times slower".
std::string ChangeInWords(double ratio, const Measure& measure);
// Whole numbers in full, others to six digits.
std::string Number(double value);
// The words of the JSON report: "worse", "mismatch", "succeeded".
std::string Word(v1::Verdict verdict);
std::string Word(v1::CaseReport::Status status);
std::string Word(v1::JobState state);
std::string Word(Outcome outcome);
v1::Verdict VerdictNamed(const std::string& word);

inline constexpr const char* kUnaffectedHeadline =
    "Nothing was measured: the change touches no file that the build reads.";

// "local", "s3, 20 ms away".
std::string DescribeBackend(const v1::Settings& settings);

// The base's value times the ratio. Its own median has noise that the pairs cancel, and could lie
// on the other side of the base's than the change that stands beside them.
double CandidateToShow(const v1::Report& report, const v1::Estimate& estimate);

bool HasChangedMetric(const v1::CaseReport& judged);
std::vector<const v1::CaseReport*> WorstFirst(const v1::Report& report);

// Reads on from the case's name, as in "is 31% slower". With the marks of document.h.
std::string DescribeRegression(const v1::CaseReport& judged);

// The outcome, and a sentence or two that a reviewer can act on, with the marks of document.h.
std::string Headline(const v1::Report& report);

}  // namespace bench
