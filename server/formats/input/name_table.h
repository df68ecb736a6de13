#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

/// A map from text for look-ups on every event: it takes views, and finds a name of up to eight bytes by
/// comparing one word. Values never move.
/// Abseil's flat_hash_map takes over twice as long to find such short names, as most ids and aliases are.
template <class Value>
class NameTable {
 public:
  struct Entry {
    std::string name;
    Value value{};
  };

  /// Null if absent.
  Value* find(std::string_view name) {
    Entry* entry = cell_for(name, digest_of(name)).entry;
    return entry != nullptr ? &entry->value : nullptr;
  }

  /// Adds a default value if absent.
  Value& operator[](std::string_view name) {
    if (Value* value = find(name)) return *value;
    return add(name);
  }

  /// In the order of adding.
  std::deque<Entry>& entries() { return entries_; }

 private:
  struct Cell {
    std::uint64_t digest = 0;
    std::size_t length = 0;
    Entry* entry = nullptr;
  };
  static constexpr std::size_t kWord = sizeof(std::uint64_t);

  /// Different for any two names of one length up to `kWord`.
  static std::uint64_t digest_of(std::string_view name) {
    const std::size_t length = name.size();
    if (length > kWord) return std::hash<std::string_view>{}(name);
    if (length == 0) return 0;
    if (length < 4) {
      const auto byte = [&](std::size_t i) { return std::uint64_t{static_cast<unsigned char>(name[i])}; };
      return byte(0) | byte(length / 2) << 8 | byte(length - 1) << 16;
    }
    std::uint32_t head = 0;
    std::uint32_t tail = 0;
    std::memcpy(&head, name.data(), 4);
    std::memcpy(&tail, name.data() + length - 4, 4);
    return std::uint64_t{head} << 32 | tail;
  }

  /// The cell that holds `name`, or the empty one where it belongs.
  Cell& cell_for(std::string_view name, std::uint64_t digest) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::size_t mask = SIZE_MAX >> shift_;
    for (std::size_t i = (digest ^ digest >> 29) * kGoldenRatio >> shift_;; i = (i + 1) & mask) {
      Cell& cell = cells_[i];
      const bool alike = cell.digest == digest && cell.length == name.size();
      if (cell.entry == nullptr || (alike && (name.size() <= kWord || cell.entry->name == name))) return cell;
    }
  }

  [[gnu::noinline]] Value& add(std::string_view name) {
    entries_.emplace_back().name = name;
    // A collision costs a mispredicted branch, so small tables are kept nearly empty.
    if (entries_.size() * (entries_.size() > 4 && entries_.size() < 512 ? 16 : 2) <= cells_.size()) {
      place(entries_.back());
    } else {
      cells_.assign(cells_.size() * 2, {});
      --shift_;
      for (Entry& entry : entries_) place(entry);
    }
    return entries_.back().value;
  }

  void place(Entry& entry) {
    const std::uint64_t digest = digest_of(entry.name);
    cell_for(entry.name, digest) = {digest, entry.name.size(), &entry};
  }

  std::deque<Entry> entries_;
  std::vector<Cell> cells_ = std::vector<Cell>(4);
  int shift_ = 62;  ///< Leaves as many bits of a word as number the cells.
};

}  // namespace rankscope
