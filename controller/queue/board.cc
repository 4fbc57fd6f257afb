#include "controller/queue/board.h"

namespace bench {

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
  if (const Job* old = Find(job.id); old != nullptr && old->state == v1::RUNNING) {
    running_.erase(old->runner);
  } else if (old != nullptr) {
    const Place place{old->background, old->id};
    waiting_.erase(place);
    by_wanted_runner_.erase({old->wanted_runner, old->level, place});
    by_digest_.erase({old->digest, old->id});
  }

  if (job.state == v1::RUNNING) {
    running_[job.runner] = job.id;
  } else {
    lease_starts.erase(job.id);
  }
  if (job.state == v1::QUEUED) {
    const Place place{job.background, job.id};
    waiting_.insert(place);
    by_wanted_runner_.emplace(job.wanted_runner, job.level, place);
    by_digest_.emplace(job.digest, job.id);
  }
  if (job.has_ended()) {
    open_.erase(job.id);
  } else {
    open_[job.id] = job;
  }
}

const Job* Board::Find(int64_t id) const {
  const auto found = open_.find(id);
  return found == open_.end() ? nullptr : &found->second;
}

const Job* Board::JobOf(const std::string& runner) const {
  const auto found = running_.find(runner);
  return found == running_.end() ? nullptr : Find(found->second);
}

const Job* Board::WaitingTwin(const std::string& digest) const {
  const auto found = by_digest_.lower_bound({digest, 0});
  return found != by_digest_.end() && found->first == digest ? Find(found->second) : nullptr;
}

const Job* Board::NextFor(const std::string& runner, int level) const {
  std::set<Place> firsts;
  for (const std::string& wanted : {std::string(), runner}) {
    for (int needed = 1; needed <= level; ++needed) {
      const auto first = by_wanted_runner_.lower_bound({wanted, needed, Place()});
      if (first != by_wanted_runner_.end() && get<0>(*first) == wanted && get<1>(*first) == needed)
        firsts.insert(get<Place>(*first));
    }
  }
  return firsts.empty() ? nullptr : Find(firsts.begin()->second);
}

std::vector<const Job*> Board::Running() const {
  std::vector<const Job*> jobs;
  jobs.reserve(running_.size());
  for (const auto& [runner, id] : running_) jobs.push_back(Find(id));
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
  for (auto entry = by_wanted_runner_.lower_bound({runner, 0, Place()});
       entry != by_wanted_runner_.end() && get<0>(*entry) == runner; ++entry) {
    ids.push_back(get<Place>(*entry).second);
  }
  return ids;
}

}  // namespace bench
