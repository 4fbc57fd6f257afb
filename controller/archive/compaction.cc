#include "controller/archive/compaction.h"

#include "controller/archive/publication.h"

namespace bench::archive {
namespace {

using Parts = std::vector<const stored::Part*>;

// Below this, a part costs less to rewrite than to open with each read.
constexpr int64_t kTinyBytes = 256 << 10;
// For a month with few results and long logs.
constexpr int64_t kMostBytesInPart = 256 << 20;

// The edits of the jobs in those runs.
absl::StatusOr<Edits> EditsWithin(Sql& sql, const std::string& runs, Edits edits) {
  if (edits.empty()) return edits;
  RETURN_IF_ERROR(LoadEdits(sql, edits));
  ASSIGN_OR_RETURN(const std::vector<int64_t> jobs,
                   sql.Numbers("SELECT job FROM temp.edits WHERE job IN (SELECT job FROM " + runs +
                               ") ORDER BY 1"));
  std::erase_if(edits, [&](const auto& edit) {
    return !std::ranges::binary_search(jobs, edit.second.job());
  });
  return edits;
}

// Replaces the parts by one, with exactly those of `pending` baked in that are theirs.
absl::Status Rewrite(Dataset& dataset, const Manifest& manifest, const Parts& parts,
                     const Edits& pending, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(Snapshot session, dataset.Connect(cancelled));
  const auto files = [&](const char* kind) {
    return FilesSql(session.alias, manifest, parts, kind);
  };
  ASSIGN_OR_RETURN(const Edits edits, EditsWithin(*session.sql, files("runs"), pending));
  if (parts.size() == 1 && edits.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(LoadEdits(*session.sql, edits));

  std::map<std::string, std::string> rows = {{"runs", AmendedSql(files("runs"))}};
  const auto deletes = [](const auto& edit) { return edit.second.deleted(); };
  // A note or a correction touches no measurement.
  if (parts.size() > 1 || std::ranges::any_of(edits, deletes)) {
    for (const char* kind : {"results", "records"}) {
      rows[kind] =
          fmt::format("(FROM {} ANTI JOIN (SELECT job FROM temp.edits WHERE deleted) USING (job))",
                      files(kind));
    }
    rows["series"] = SeriesOfSql(files("series"), rows["results"]);
  }
  // Else damage would be copied into a file with a good digest.
  for (const stored::Part* part : parts) {
    for (const stored::File& file : part->files()) {
      if (rows.contains(file.kind()) &&
          !dataset.folder().CheckFully(manifest.PathOf(*part, file), file).ok())
        return absl::OkStatus();  // From now on, SoundParts leaves it out.
    }
  }

  ASSIGN_OR_RETURN(const int64_t jobs, session.sql->Number("SELECT count(*) FROM " + rows["runs"]));
  stored::Part merged = *parts[0];
  if (jobs > 0) RETURN_IF_ERROR(WritePart(dataset, session, rows, /*are_sorted=*/false, merged));
  return dataset.Commit([&](Tables& tables) {
    ArchiveTables archive(tables);
    for (const stored::Part* part : parts) archive.RemovePart(part->name());
    if (jobs > 0) archive.PutPart(merged);
    archive.RemoveEdits(edits);
    return absl::OkStatus();
  });
}

std::vector<stored::Part> CopyOfSoundParts(Dataset& dataset, const Manifest& manifest) {
  std::vector<std::string> damage;
  std::vector<stored::Part> parts;
  for (const stored::Part* part : dataset.SoundParts(manifest, damage)) parts.push_back(*part);
  return parts;
}

absl::StatusOr<Edits> PendingEdits(Store& store) {
  return store.Get([](Tables& tables) { return ArchiveTables(tables).AllEdits(); });
}

}  // namespace

Parts ChooseMerge(const std::vector<stored::Part>& parts, int64_t results_in_file) {
  const auto fit = [&](int64_t results, int64_t bytes) {
    return results <= results_in_file * 11 / 10 && bytes <= kMostBytesInPart;
  };
  std::map<std::string, Parts> by_month;
  for (const stored::Part& part : parts) by_month[part.month()].push_back(&part);
  for (auto& [month, candidates] : by_month) {
    std::ranges::sort(candidates, {}, [](const stored::Part* part) { return BytesOf(*part); });
    for (auto first = candidates.begin(); first != candidates.end(); ++first) {
      int64_t results = FileOf(**first, "results").rows();
      int64_t bytes = BytesOf(**first);
      auto end = first + 1;
      for (; end != candidates.end(); ++end) {
        const int64_t more = BytesOf(**end);
        const int64_t more_results = FileOf(**end, "results").rows();
        if (!fit(results + more_results, bytes + more) || more > std::max(2 * bytes, kTinyBytes))
          break;
        results += more_results;
        bytes += more;
      }
      if (end - first == 1) continue;
      // The smaller ones cost little more now, and would else stay for good.
      for (; first != candidates.begin(); --first) {
        results += FileOf(*first[-1], "results").rows();
        bytes += BytesOf(*first[-1]);
        if (!fit(results, bytes)) break;
      }
      return {first, end};
    }
  }
  return {};
}

absl::Status Compact(Dataset& dataset, const Cancelled& cancelled) {
  while (true) {
    ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
    const std::vector<stored::Part> sound = CopyOfSoundParts(dataset, *manifest);
    const Parts parts = ChooseMerge(sound, dataset.settings().ResultsInFile());
    if (parts.empty()) break;
    ASSIGN_OR_RETURN(const Edits edits, PendingEdits(dataset.store()));
    RETURN_IF_ERROR(dataset.RemoveUnneeded());  // What the last merge has retired.
    RETURN_IF_ERROR(Rewrite(dataset, *manifest, parts, edits, cancelled));
  }

  ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
  ASSIGN_OR_RETURN(const Edits edits, PendingEdits(dataset.store()));
  for (const stored::Part& part : CopyOfSoundParts(dataset, *manifest)) {
    const auto may_have = [&](const auto& edit) {
      return part.first_job() <= edit.second.job() && edit.second.job() <= part.last_job();
    };
    if (std::ranges::any_of(edits, may_have))
      RETURN_IF_ERROR(Rewrite(dataset, *manifest, {&part}, edits, cancelled));
  }
  return absl::OkStatus();
}

}  // namespace bench::archive
