#include "controller/queue/board.h"

namespace bench {
namespace {

// No runner has a newline in its name.
std::string NeedForType(const std::string& machine_type) { return "\n" + machine_type; }

auto NeedOf(const Job& job) {
  return std::pair(job.parts.size() > 1 ? NeedForType(job.machine_type) : job.wanted_runner,
                   std::pair(job.background, job.id));
}

}  // namespace

Board Board::Load(Tables& tables) {
  Board board;
  for (const Job& job : tables.OpenJobs())
    job.has_lost_state ? board.lost.push_back(job) : board.Put(job);
  board.runners = tables.Runners();
  board.revocations = tables.Revocations();
  board.durations = tables.Durations();
  return board;
}

void Board::Put(const Job& job) {
  if (const Job* old = Find(job.id)) {
    running_.erase(old->id);
    waiting_.erase({old->background, old->id});
    by_need_.erase(NeedOf(*old));
    by_digest_.erase({old->digest, old->id});
    for (const Part& part : old->parts) {
      if (part.state != v1::RUNNING) continue;
      by_runner_.erase(part.runner);
      if (!job.PartOn(part.runner)) lease_starts.erase(part.runner);
    }
  }

  if (job.has_ended()) {
    open_.erase(job.id);
    headway.erase(job.id);
    return;
  }
  for (const Part& part : job.parts) {
    if (part.state == v1::RUNNING) by_runner_[part.runner] = job.id;
  }
  if (job.state == v1::RUNNING) {
    running_.insert(job.id);
  } else {
    waiting_.emplace(job.background, job.id);
    by_need_.insert(NeedOf(job));
    by_digest_.emplace(job.digest, job.id);
  }
  open_[job.id] = job;
}

const Job* Board::Find(int64_t id) const {
  const auto found = open_.find(id);
  return found == open_.end() ? nullptr : &found->second;
}

const Job* Board::JobOf(const std::string& runner) const {
  const auto found = by_runner_.find(runner);
  return found == by_runner_.end() ? nullptr : Find(found->second);
}

const Job* Board::WaitingTwin(const std::string& digest) const {
  const auto found = by_digest_.lower_bound({digest, 0});
  return found != by_digest_.end() && found->first == digest ? Find(found->second) : nullptr;
}

const Job* Board::NextFor(const std::string& runner, const Presence& own) const {
  std::set<Place> firsts;
  for (const std::string& wanted : {std::string(), runner, NeedForType(own.machine_type)}) {
    const auto first = by_need_.lower_bound({wanted, Place()});
    if (first != by_need_.end() && first->first == wanted) firsts.insert(first->second);
  }
  return firsts.empty() ? nullptr : Find(firsts.begin()->second);
}

std::vector<const Job*> Board::Running() const {
  std::vector<const Job*> jobs;
  jobs.reserve(running_.size());
  for (const int64_t id : running_) jobs.push_back(Find(id));
  return jobs;
}

std::vector<const Job*> Board::FirstWaiting(size_t most) const {
  std::vector<const Job*> jobs;
  for (auto place = waiting_.begin(); place != waiting_.end() && jobs.size() < most; ++place) {
    jobs.push_back(Find(place->second));
  }
  return jobs;
}

std::vector<int64_t> Board::WaitingOnlyFor(const std::string& runner) const {
  std::vector<int64_t> ids;
  for (auto entry = by_need_.lower_bound({runner, Place()});
       entry != by_need_.end() && entry->first == runner; ++entry) {
    ids.push_back(entry->second.second);
  }
  return ids;
}

}  // namespace bench
