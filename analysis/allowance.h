// Shares a report's 1 chance in 100 of a false `worse` or `better` among its series
// (docs/statistics.md). A share is a stake: a series has its verdict when that has grown to 1.
#pragma once

#include <cstddef>
#include <vector>

namespace bench {

// For the cases of one part of a job.
class Allowance {
 public:
  explicit Allowance(int cases_of_job) : of_case_(1.0 / cases_of_job) {}

  // Gives its number. The weights of a case's series add up to 1.
  size_t AddSeries(double weight);
  // With a series's first pair. `size` is its log ratio, without the sign, and less its doubt.
  void Stake(size_t series, double size);
  // The builds are then not equal, and the other series get more.
  void NoteChange(size_t series);

  bool has_changed(size_t series) const { return accounts_[series].has_changed; }
  // The log of the factor by which its share must grow.
  double Needed(size_t series, bool for_worse) const;

 private:
  struct Account {
    double even;             // Of the job's even shares.
    double of_pool = 0;      // Of what the earlier suspects have left.
    double pool_before = 0;  // What they have left, of the part's pool.
    bool has_changed = false;
  };

  double of_case_;
  double of_part_ = 0;
  std::vector<Account> accounts_;
  std::vector<size_t> suspects_;  // In the order of their first pairs.
  double pool_left_ = 1;
  int changes_ = 0;
};

}  // namespace bench
