#include "agent/measure/answers.h"

#include <nlohmann/json.hpp>

#include "analysis/memory_fit.h"
#include "base/digest.h"
#include "base/json_text.h"
#include "base/text.h"

namespace bench {
namespace {

using nlohmann::json;

// From a picosecond to a year, which keeps every ratio finite.
constexpr double kLeastMilliseconds = 1e-9;
constexpr double kMostMilliseconds = 3.2e10;

// Null for log text. An object that names one of `keys` was meant as an answer, so it must parse:
// passing over it would look like a hang.
absl::StatusOr<json> ParseObject(std::string_view line, std::initializer_list<const char*> keys) {
  if (!Trim(line).starts_with('{')) return json();
  absl::StatusOr<json> parsed = ParseJson(line);
  if (parsed.ok()) return parsed;
  for (const char* key : keys) {
    if (line.find(fmt::format("\"{}\"", key)) != std::string_view::npos) {
      return Failure("answered {}, which is not valid JSON.", Quote(line));
    }
  }
  return json();
}

bool IsName(const std::string& text) {
  return !text.empty() && text.size() <= kMaxNameBytes && PrintableLine(text) == text;
}

absl::StatusOr<v1::Sample> ParseSample(const json& object) {
  const json& elapsed = Member(object, "elapsed_ms");
  if (!elapsed.is_number() || elapsed < kLeastMilliseconds || elapsed > kMostMilliseconds) {
    return Failure("gave no time above zero: its elapsed_ms is {}.", Describe(elapsed));
  }
  v1::Sample sample;
  sample.set_elapsed_ms(elapsed);
  const json& metrics = Member(object, "metrics");
  if (!metrics.is_null() && (!metrics.is_object() || metrics.size() > kMaxMetrics)) {
    return Failure("gave metrics that are not an object of at most {} numbers.", kMaxMetrics);
  }
  for (const auto& [name, value] : metrics.items()) {
    if (value.is_null()) continue;
    if (!IsName(name) || !value.is_number()) {
      return Failure("gave the metric {} as {}, where a short name and a number belong.",
                     Quote(name), Describe(value));
    }
    (*sample.mutable_metrics())[name] = value;
  }
  return sample;
}

// `lead` is "result" or "right".
absl::StatusOr<StatedResult> ParseResult(const json& object, const std::string& lead) {
  StatedResult stated;
  if (const json& hash = Member(object, lead + "_hash"); !hash.is_null()) {
    if (!hash.is_string()) return Failure("gave {} as {}_hash, not text.", Describe(hash), lead);
    stated.hash = IsName(hash) ? hash.get<std::string>() : Sha256(hash.get<std::string>());
  }
  if (const json& rows = Member(object, lead + "_rows"); !rows.is_null()) {
    if (!rows.is_string() || !IsMadeOf(rows.get<std::string>(), "._-"))
      return Failure("gave {} as {}_rows. It must be the name of a file in $BENCH_SCRATCH.",
                     Describe(rows), lead);
    stated.rows = rows;
  }
  return stated;
}

absl::StatusOr<Answer> AnswerOf(HarnessRequest request, const json& object) {
  Answer answer;
  if (const json& why = Member(object, "unsupported"); !why.is_null()) {
    answer.unsupported =
        Shorten(Printable(why.is_string() ? why.get<std::string>() : why.dump()), 1000);
    return answer;
  }
  if (request == HarnessRequest::kTime) {
    ASSIGN_OR_RETURN(answer.sample, ParseSample(object));
  }
  ASSIGN_OR_RETURN(answer.result, ParseResult(object, "result"));
  ASSIGN_OR_RETURN(answer.right, ParseResult(object, "right"));
  answer.may_vary = Member(object, "may_vary") == true;
  for (const auto& [name, value] : Member(object, "traits").items()) {
    if (!IsName(name) || !value.is_string() || answer.traits.size() == kMaxMetrics)
      return Failure("gave traits that are not an object of at most {} texts.", kMaxMetrics);
    answer.traits[name] = Shorten(PrintableLine(value.get<std::string>()), kMaxNameBytes);
  }
  return answer;
}

Reading ReadWholeLine(HarnessRequest request, std::string_view line) {
  using enum Reading::Kind;
  const bool is_check = request == HarnessRequest::kCheck;
  const absl::StatusOr<json> object =
      is_check ? ParseObject(line, {"result_hash", "result_rows", "elapsed_ms", "unsupported"})
               : ParseObject(line, {"elapsed_ms", "unsupported"});
  if (!object.ok()) return {kWithOtherKeys, object.status()};
  if (!object->is_object()) return {};
  const bool has_key = is_check ? object->contains("result_hash") || object->contains("result_rows")
                                : object->contains("elapsed_ms");
  if (!has_key && !object->contains("unsupported")) {
    const bool has_no_result = is_check && (object->empty() || object->contains("elapsed_ms"));
    return has_no_result ? Reading{kEmpty, Answer()} : Reading();
  }
  size_t ours = 0;
  for (const char* key : {"elapsed_ms", "metrics", "result_hash", "result_rows", "right_hash",
                          "right_rows", "may_vary", "traits", "unsupported"})
    ours += object->count(key);
  return {ours == object->size() ? kAnswer : kWithOtherKeys, AnswerOf(request, *object)};
}

}  // namespace

Reading ReadAnswer(HarnessRequest request, std::string_view line) {
  Reading whole = ReadWholeLine(request, line);
  if (whole.kind != Reading::Kind::kLog && whole.answer.ok()) return whole;
  if (!Trim(line).ends_with('}')) return whole;
  // An answer has two opening braces at most, with its metrics or its traits.
  size_t start = line.size();
  for (int braces = 0; braces < 2 && start > 0; ++braces) {
    start = line.rfind('{', start - 1);
    if (start == std::string_view::npos || start == 0) break;
    Reading tail = ReadWholeLine(request, line.substr(start));
    if (tail.kind == Reading::Kind::kEmpty && whole.kind == Reading::Kind::kLog) return tail;
    if (tail.kind == Reading::Kind::kAnswer && tail.answer.ok())
      return {Reading::Kind::kAfterText, std::move(tail.answer)};
  }
  return whole;
}

std::map<std::string, std::string> ParseSeenVersions(std::string_view line) {
  const json object = ParseObject(line, {}).value_or(json());
  std::map<std::string, std::string> versions;
  for (const auto& [name, version] : Member(object, "sees").items()) {
    if (IsName(name) && version.is_string())
      versions[name] = PrintableLine(version.get<std::string>());
  }
  return versions;
}

absl::StatusOr<std::optional<v1::Case>> ParseListedCase(std::string_view line) {
  ASSIGN_OR_RETURN(const json object, ParseObject(line, {"case"}));
  if (!object.contains("case")) return std::nullopt;
  for (const char* key : {"suite", "case"}) {
    if (const json& name = Member(object, key); !name.is_string() || !IsName(name)) {
      return Failure(
          "listed a case whose \"{}\" is {}. It must be printable text of 1 to {} bytes.", key,
          Describe(name), kMaxNameBytes);
    }
  }
  v1::Case listed;
  listed.set_suite(object["suite"].get<std::string>());
  listed.set_name(object["case"].get<std::string>());
  if (const json& description = Member(object, "description"); description.is_string()) {
    listed.set_description(Shorten(PrintableLine(description.get<std::string>()), kMaxNameBytes));
  }
  if (const json& version = Member(object, "version");
      version.is_primitive() && !version.is_null()) {
    listed.set_version(
        Shorten(PrintableLine(version.is_string() ? version.get<std::string>() : version.dump()),
                kMaxNameBytes));
  }
  for (const auto& [key, field, signs, wanted] :
       {std::tuple{"set", listed.mutable_set(), "_-", "one word"},
        {"data", listed.mutable_data(), "_- ", "words with spaces between them"}}) {
    const json& word = Member(object, key);
    if (word.is_null()) continue;
    if (!word.is_string() || !IsName(word) || !IsMadeOf(word.get<std::string>(), signs))
      return Failure("listed a case whose \"{}\" is {}. It must be {}.", key, Describe(word),
                     wanted);
    *field = word;
  }
  listed.set_lacks_memory(Member(object, "memory") == false);
  for (const json& cost : Member(object, "costs")) {
    if (cost.is_string() && IsName(cost) && listed.costs_size() < kMaxMetrics)
      listed.add_costs(cost.get<std::string>());
  }
  for (const json& size : Member(object, "input_mb")) {
    if (!size.is_number_integer() || size < 1 || size > kMostInputMegabytes ||
        listed.input_mb_size() == kMostInputSizes) {
      return Failure(
          "listed {} among a case's input_mb. They must be up to {} whole numbers from 1 to {}.",
          Describe(size), kMostInputSizes, kMostInputMegabytes);
    }
    listed.add_input_mb(size);
  }
  return listed;
}

}  // namespace bench
