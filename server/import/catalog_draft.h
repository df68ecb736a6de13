#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/text.h"
#include "server/base/interner.h"
#include "server/import/catalog_builder.h"

/// What the steps of building a catalog share.
namespace rankscope {

/// Something that one writer defined.
struct Own {
  std::uint32_t writer;
  std::uint32_t number;
};

/// Orders as `natural_less` does, inside a tuple.
struct Natural {
  std::string_view text;
  std::strong_ordering operator<=>(const Natural& other) const {
    if (text == other.text) return std::strong_ordering::equal;
    return natural_less(text, other.text) ? std::strong_ordering::less : std::strong_ordering::greater;
  }
  bool operator==(const Natural&) const = default;
};

class StringTable {
 public:
  StringId add(std::string_view text) {
    return is_printable_ascii(text) ? texts_.add(text) : texts_.add(to_utf8(text));
  }
  /// For texts that recur. Empty is kNone.
  StringId shared(std::string_view text) {
    if (text.empty()) return kNone;
    const auto [number, is_new] = shared_numbers_.intern(text);
    if (is_new) shared_.push_back(add(text));
    return shared_[number];
  }
  std::string_view operator[](StringId id) const { return texts_[id]; }
  void write(CheckedFileWriter& file, Catalog& catalog) const {
    catalog.string_ends = file.append(texts_.ends);
    catalog.string_bytes = file.append(texts_.bytes);
  }

 private:
  TextList texts_;
  Interner shared_numbers_;
  std::vector<StringId> shared_;
};

struct CatalogDraft {
  std::vector<WriterCatalog> writers;
  CheckedFileWriter& file;
  Manifest& manifest;
  MergedCatalog merged;
  StringTable strings;
  std::vector<const PartReport*> parts;  ///< By number.

  bool is_left_out(std::uint32_t part) const { return part != kNone && merged.plan.parts[part].is_left_out; }
  Translation& translation(std::uint32_t writer) { return merged.plan.writers[writer]; }
  /// Notes what a writer's number becomes.
  void set(std::vector<std::uint32_t> Translation::*table, Own own, std::uint32_t value) {
    std::vector<std::uint32_t>& values = translation(own.writer).*table;
    if (values.size() <= own.number) values.resize(own.number + 1, kNone);
    values[own.number] = value;
  }

  /// All that the writers have in one of their lists, sorted by `key(element, own)`.
  template <class List, class Key>
  std::vector<Own> sorted(List WriterCatalog::*list, Key key) const {
    std::vector<std::pair<decltype(key((writers[0].*list)[0], Own())), Own>> keyed;
    for (Own own{0, 0}; own.writer < writers.size(); own = {own.writer + 1, 0}) {
      for (const List& elements = writers[own.writer].*list; own.number < elements.size(); ++own.number)
        keyed.emplace_back(key(elements[own.number], own), own);
    }
    const auto less = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::is_sorted(keyed.begin(), keyed.end(), less)) std::stable_sort(keyed.begin(), keyed.end(), less);
    std::vector<Own> all(keyed.size());
    std::ranges::transform(keyed, all.begin(), [](const auto& entry) { return entry.second; });
    return all;
  }
};

/// Numbers the functions by name, and the contexts depth-first.
void add_calls(CatalogDraft& draft, const Rules& rules);
/// Numbers the processes and their tracks. Those of a copied store keep their order.
void add_tracks(CatalogDraft& draft, bool is_copy);

}  // namespace rankscope
