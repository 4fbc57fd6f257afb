#include "base/json_text.h"

#include <absl/strings/str_split.h>

#include <deque>
#include <future>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "base/text.h"

namespace bench {
namespace {

using nlohmann::json;

// Roughly what the library takes, with the room that a list needs to grow, and to be freed.
constexpr size_t kBytesOfElement = 80;
constexpr size_t kBytesOfMember = 96;
constexpr size_t kBytesOfContainerOrText = 64;
// More than any message shows.
constexpr size_t kLongestExcerpt = 1000;

// Builds the document from the library's events, and so knows the path at an error.
class Builder final : public json::json_sax_t {
 public:
  explicit Builder(json& document) : document_(document) {}
  const std::string& error() const { return error_; }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override { return Add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return Add(value); }
  bool string(std::string& value) override {
    bytes_ += kBytesOfContainerOrText + value.size();
    return Add(value);
  }
  bool binary(json::binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(json::value_t::object); }
  bool start_array(size_t /*size*/) override { return Open(json::value_t::array); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& name) override {
    Level& level = levels_.back();
    const auto [member, is_new] = level.container->get_ref<json::object_t&>().try_emplace(name);
    level.member = &*member;
    bytes_ += kBytesOfMember + name.size();
    return is_new || Fail("the key appears twice");
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const json::exception& exception) override {
    const std::string_view what = exception.what();  // Its first word is an id.
    return Fail(Shorten(PrintableLine(what.substr(what.find(' ') + 1, kLongestExcerpt)), 240));
  }

 private:
  struct Level {
    json* container;
    json::object_t::value_type* member = nullptr;
  };

  json& Slot() {
    if (levels_.empty()) return document_;
    const Level& level = levels_.back();
    if (level.member != nullptr) return level.member->second;
    bytes_ += kBytesOfElement;
    return level.container->emplace_back();
  }

  template <typename Value>
  bool Add(const Value& value) {
    Slot() = value;
    return Count();
  }

  bool Count() {
    if (bytes_ > kMaxJsonMemory)
      return Fail(fmt::format("the values need more memory than the limit of {} MiB",
                              kMaxJsonMemory >> 20));
    return ++values_ <= kMaxJsonValues ||
           Fail(fmt::format("more values than the limit of {}", kMaxJsonValues));
  }

  bool Open(json::value_t kind) {
    if (levels_.size() == kMaxJsonDepth) {
      return Fail(fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    }
    levels_.push_back({&(Slot() = kind)});
    bytes_ += kBytesOfContainerOrText;
    return Count();
  }

  bool Close() {
    levels_.pop_back();
    return true;
  }

  bool Fail(std::string_view reason) {
    std::string path;
    for (const Level& level : levels_) {
      if (level.member != nullptr) {
        path += (path.empty() ? "" : ".") +
                PrintableLine(level.member->first.substr(0, kLongestExcerpt));
      } else if (level.container->is_array()) {
        const size_t open_elements = &level == &levels_.back() ? 0 : 1;
        path += fmt::format("[{}]", level.container->size() - open_elements);
      }
    }
    error_ = fmt::format("{}{}{}", Shorten(path, 120), path.empty() ? "" : ": ", reason);
    return false;
  }

  json& document_;
  std::vector<Level> levels_;
  size_t values_ = 0;
  size_t bytes_ = 0;
  std::string error_;
};

using Line = std::optional<absl::StatusOr<json>>;  // Nothing if it is blank.

std::vector<Line> ParseLines(absl::string_view text) {
  std::vector<Line> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::string_view trimmed = Trim({line.data(), line.size()});
    lines.push_back(trimmed.empty() ? Line() : Line(ParseJson(trimmed)));
    if (lines.back() && !lines.back()->ok()) break;
  }
  return lines;
}

// Whether its text would take no more than about `room` bytes, which this uses up.
bool Fits(const json& value, size_t& room) {
  const auto take = [&](size_t bytes) {
    room -= std::min(room, bytes + 1);
    return room > 0;
  };
  if (!value.is_structured())
    return take(value.is_string() ? value.get_ref<const std::string&>().size() : 0);
  for (auto inner = value.begin(); inner != value.end(); ++inner) {
    if (!take(value.is_object() ? inner.key().size() : 0) || !Fits(*inner, room)) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<json> ParseJson(std::string_view text) {
  json document;
  Builder builder(document);
  try {
    if (!json::sax_parse(text, &builder)) return BadInput("{}", builder.error());
  } catch (const std::bad_alloc&) {
    // The library's message for a syntax error holds all that it read since the last value.
    return BadInput("reading it needs more memory than there is.");
  }
  return document;
}

absl::Status ForEachJsonLine(const std::string& file, std::string_view text,
                             const std::function<absl::Status(const json&)>& visit) {
  // Parsing is most of the work on a large file, so other threads do it a few batches ahead.
  constexpr size_t kBatchBytes = 256 << 10;
  constexpr size_t kBatchesAhead = 3;
  text = WithoutByteOrderMark(text);
  absl::string_view rest(text.data(), text.size());
  std::deque<std::future<std::vector<Line>>> ahead;
  for (size_t number = 0; !rest.empty() || !ahead.empty(); ahead.pop_front()) {
    while (!rest.empty() && ahead.size() < kBatchesAhead) {
      const absl::string_view batch = rest.substr(0, rest.find('\n', kBatchBytes));
      // Huge lines take their turns, so that the limit on memory holds for the whole file.
      const auto when = batch.size() > 4 * kBatchBytes ? std::launch::deferred : std::launch::async;
      ahead.push_back(std::async(when, ParseLines, batch));
      rest = absl::ClippedSubstr(rest, batch.size() + 1);
    }
    for (const Line& line : ahead.front().get()) {
      ++number;
      if (!line) continue;
      const absl::Status visited = line->ok() ? visit(**line) : line->status();
      if (!visited.ok()) return BadInput("{}:{}: {}", file, number, Message(visited));
    }
  }
  return absl::OkStatus();
}

const json& Member(const json& object, std::string_view key) {
  static const json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string Describe(const json& value) {
  if (value.is_null()) return "missing or null";
  size_t room = 1000 * kLongestExcerpt;
  return Fits(value, room) ? Quote(value.dump(), 60) : fmt::format("a huge {}", value.type_name());
}

}  // namespace bench
