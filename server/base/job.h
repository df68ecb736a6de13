#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Work that is spread over the ranks. The front rank runs a Job; every rank makes a RankWork for the items
/// dealt to it, its threads work through them in slices, and what they send comes back to the front.
namespace rankscope {

/// What a rank keeps between jobs, such as open traces. Thread-safe.
class RankCache {
 public:
  /// The value of `key`, made by `make` if there is none. A key must always go with one type.
  template <class T, class Make>
  std::shared_ptr<T> get(const std::string& key, Make make) {
    const std::lock_guard lock(mutex_);
    if (!values_.contains(key)) values_.emplace(key, std::shared_ptr<T>(make()));
    return std::static_pointer_cast<T>(values_.at(key));
  }
  void drop(const std::string& key) {
    const std::lock_guard lock(mutex_);
    values_.erase(key);
  }

 private:
  std::recursive_mutex mutex_;
  std::map<std::string, std::shared_ptr<void>> values_;
};

struct Rank {
  std::uint32_t number = 0;
  unsigned threads = 1;
  RankCache cache;
};

struct Item {
  std::uint32_t id;     ///< A track, a shard or a part of a source.
  std::uint32_t place;  ///< In `Job::items`.
};

/// The thread that is working on a slice.
class Worker {
 public:
  virtual ~Worker() = default;
  /// Below `Rank::threads`, and different for all that work on one RankWork at once.
  virtual unsigned number() const = 0;
  /// Throws if the job was cancelled or has failed. Cheap.
  virtual void check() const = 0;
  /// Also checks. `fraction` is of this slice.
  virtual void progress(double fraction) = 0;
  virtual void send(std::string result) = 0;
};

/// One rank's share of a job.
class RankWork {
 public:
  virtual ~RankWork() = default;
  /// Called by several threads at once.
  virtual void work(std::span<const Item> items, Worker& worker) = 0;
  /// For a job that `merges`: takes in what another rank's `finish` sent. No thread works meanwhile.
  virtual void absorb(std::string_view /*result*/) {}
  /// Called once, after all the work has succeeded.
  virtual void finish(Worker& /*worker*/) {}
};

/// Gives a kind of RankWork a name that other ranks know it by. Define each once, at namespace scope.
class WorkKind {
 public:
  using Factory = std::function<std::unique_ptr<RankWork>(std::string_view argument, Rank& rank)>;

  WorkKind(std::string name, Factory factory);
  template <class P>
  static WorkKind of(std::string name) {
    return {std::move(name),
            [](std::string_view argument, Rank& rank) { return std::make_unique<P>(argument, rank); }};
  }

  const std::string& name() const { return name_; }
  static std::unique_ptr<RankWork> make(const std::string& name, std::string_view argument, Rank& rank);

 private:
  std::string name_;
};

struct Job {
  const WorkKind& kind;
  std::string argument;
  std::vector<std::uint32_t> items;
  /// The cost of each item. With weights, the heaviest items go first, and a quicker rank gets more.
  /// Without, an item always goes to the same rank, whose page cache then holds it.
  std::vector<std::uint64_t> weights;
  std::string stage;              ///< Names the job in progress reports.
  bool urgent = false;            ///< Somebody is waiting for a picture.
  bool on_every_rank = false;     ///< Make a RankWork even where no item was dealt.
  bool merges = false;            ///< Only `finish` sends, and once. With many ranks, they merge in a tree.
  std::uint32_t first_slice = 1;  ///< Slices grow from this many items to about 2 ms of work,
  std::uint32_t longest_slice = 4096;  ///< or this many.
};

/// Runs jobs for one task on the front rank. Not thread-safe.
class Executor {
 public:
  virtual ~Executor() = default;
  /// Calls `on_result`, on this thread, with what the workers send, in no fixed order. Returns when every
  /// rank is done; if one failed or the task was cancelled, throws once all have stopped.
  virtual void run(const Job& job, const std::function<void(std::string)>& on_result) = 0;
  /// Calls both, each with an executor of its own, at once if it can. So the jobs of `other` keep those
  /// threads busy that the jobs of `main` leave idle. Throws what either throws, once both have ended.
  virtual void side_by_side(const std::function<void(Executor&)>& main,
                            const std::function<void(Executor&)>& other) {
    main(*this);
    other(*this);
  }
  /// Throws if the task was cancelled.
  virtual void check() const = 0;
  /// Reports on work that the task does itself. Also checks.
  virtual void progress(std::string_view stage, double fraction) = 0;
  virtual std::uint32_t ranks() const = 0;
  virtual Rank& front() = 0;
};

/// 0 to `count` - 1.
std::vector<std::uint32_t> all_below(std::size_t count);

}  // namespace rankscope
