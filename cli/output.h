// What benchctl prints on standard output, and the exit status that goes with it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/outcome.h"
#include "flags/command_line.h"
#include "proto/report.pb.h"
#include "report/render.h"

namespace bench {

// Fails if the text could not be written, as on a full disk.
absl::Status Print(std::string_view text);

// Read before the work starts, so that a bad flag costs no time.
class Output {
 public:
  // `extra` is a format that the command has besides text, Markdown and JSON.
  static absl::StatusOr<Output> Read(const Arguments& arguments, std::optional<Format> extra = {});
  // `own`, followed by the options that `Read` takes.
  static std::vector<Option> WithOptions(std::vector<Option> own);

  bool is_json() const { return render_.format == Format::kJson; }
  const RenderOptions& render_options() const { return render_; }
  // Prints `sentence` as a line, or as JSON `fields`.
  absl::StatusOr<int> Confirm(const std::string& sentence,
                              const nlohmann::ordered_json& fields) const;
  // Prints `document`, or as JSON `row`.
  absl::StatusOr<int> Show(const Document& document, const google::protobuf::Message& row) const;
  // Prints the report, and gives the exit status.
  absl::StatusOr<int> Conclude(const v1::Report& report) const;
  // The second half of that.
  absl::StatusOr<int> StatusFor(const v1::Report& report) const;
  const Tolerance& tolerance() const { return tolerance_; }
  // With --ci, 0 for a clear outcome, 1 for a regression, and an error with `why` for the third.
  absl::StatusOr<int> StatusFor(Outcome outcome, const std::string& why) const;
  // After printing what is whole. It names the damage, and fails on any without --skip-damaged.
  absl::StatusOr<int> StatusFor(
      const google::protobuf::RepeatedPtrField<std::string>& damage) const;
  // Both, for a row that lists its damage.
  absl::StatusOr<int> ShowWhatIsWhole(const Document& document, const auto& row) const {
    RETURN_IF_ERROR(Show(document, row).status());
    return StatusFor(row.damage());
  }

 private:
  RenderOptions render_;
  bool is_gate_ = false;
  bool skips_damaged_ = false;
  Tolerance tolerance_;
};

// For a command whose result is not the report itself.
absl::Status RequireSuccess(const v1::Report& report);

}  // namespace bench
