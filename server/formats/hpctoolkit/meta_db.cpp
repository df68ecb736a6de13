#include "server/formats/hpctoolkit/meta_db.h"

#include <array>

#include "common/error.h"
#include "server/formats/hpctoolkit/context_tree.h"
#include "server/formats/hpctoolkit/v4_file.h"

namespace rankscope::hpctoolkit {
namespace {

constexpr std::uint64_t kKindSection = 1;
constexpr std::uint64_t kContextSection = 3;

/// The size of an entry point, and of a context without its optional words.
constexpr std::uint64_t kNodeBytes = 0x20;
constexpr std::uint64_t kWordBytes = 8;

constexpr std::uint8_t kHasFunction = 1;
constexpr std::uint8_t kHasSourceLocation = 2;
constexpr std::uint8_t kHasAddress = 4;
constexpr std::uint8_t kCalled = 1;
constexpr std::uint8_t kFunctionType = 0;
constexpr std::uint8_t kInstructionType = 3;

/// Walks the tree without recursion. No context is visited twice, whatever the pointers say.
class TreeWalk {
 public:
  TreeWalk(const V4File& file, TraceSink& sink)
      : file_(file), sink_(sink), tree_(sink), visited_(file.size() / kWordBytes + 1) {}

  void run() {
    const Array entries = entry_points();
    for (std::uint64_t index = 0; index < entries.count; ++index) {
      surviving([&] { visit_entry_point(entries[index]); });
    }
    while (!pending_.empty()) {
      const Siblings siblings = pending_.back();
      pending_.pop_back();
      surviving([&] { visit_siblings(siblings); });
    }
    if (damage_ && tree_.empty()) throw Error(*damage_);
    if (damage_) sink_.warn("damaged_tree", damage_->what(), damage_count_);
    tree_.finish();
  }

 private:
  struct Siblings {
    std::uint64_t begin;
    std::uint64_t end;
    ContextRef path;
  };

  template <class Action>
  void surviving(Action action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::corrupt) throw;
      if (damage_count_++ == 0) damage_ = error;
    }
  }

  Array entry_points() const {
    const std::uint64_t section = file_.section(kContextSection);
    const Array entries{file_.u64(section), file_.u16(section + 0x08), file_.u8(section + 0x0a)};
    if (entries.count == 0) return entries;
    // The pre-release layout has a size in this place, and no entry points.
    if (entries.offset < section || entries.offset - section > file_.section_size(kContextSection)) {
      fail(ErrorCode::unsupported,
           "{} is damaged, or in the pre-release format of spring 2022; run a current hpcprof on the "
           "measurements",
           file_.place(section));
    }
    if (entries.stride < kNodeBytes) file_.refuse(section + 0x0a, "its entry points are too short");
    return entries;
  }

  void visit_entry_point(std::uint64_t node) {
    constexpr std::array<std::string_view, 3> kRoots = {"<partial unwind>", "<program root>",
                                                        "<thread root>"};
    const std::uint16_t kind = file_.u16(node + 0x14);
    const std::string_view name = kind < kRoots.size() ? kRoots[kind] : file_.text(node + 0x18);
    add_node(node, tree_.call(ContextRef::idle, tree_.function(name)));
  }

  void visit_siblings(const Siblings& siblings) {
    constexpr std::uint64_t kContextsPerReport = 1 << 16;
    for (std::uint64_t node = siblings.begin; node < siblings.end;) {
      const std::uint64_t length = kNodeBytes + kWordBytes * file_.u8(node + 0x17);
      if (length > siblings.end - node) file_.refuse(node, "a context runs past its siblings");
      if (visited_[node / kWordBytes]) file_.refuse(node, "a context has two parents");
      visited_[node / kWordBytes] = true;

      FunctionRef function = FunctionRef::none;
      surviving([&] { function = frame(node); });
      add_node(node, function == FunctionRef::none ? siblings.path : tree_.call(siblings.path, function));
      node += length;
      if (++visits_ % kContextsPerReport == 0) {
        sink_.progress(0.5 * static_cast<double>(visits_) / static_cast<double>(visited_.size()));
      }
    }
  }

  void add_node(std::uint64_t node, ContextRef path) {
    tree_.assign(file_.u32(node + 0x10), path);
    const std::uint64_t size = file_.u64(node);
    if (size == 0) return;
    surviving([&] {
      const std::uint64_t children = file_.pointer(node + 0x08);
      if (size > file_.size()) file_.refuse(node, "a context has more children than the file holds");
      pending_.push_back({children, children + size, path});
    });
  }

  /// None for loops, lines and unknown types.
  FunctionRef frame(std::uint64_t node) {
    const std::uint8_t flags = file_.u8(node + 0x14);
    const std::uint8_t type = file_.u8(node + 0x16);
    std::uint64_t word = node + kNodeBytes;
    if (type == kFunctionType) {
      const std::uint64_t function = (flags & kHasFunction) != 0 ? file_.pointer(word) : 0;
      return named_function(function, file_.u8(node + 0x15) != kCalled);
    }
    if (type != kInstructionType) return FunctionRef::none;
    if ((flags & kHasAddress) == 0) return tree_.function(kUnknownFunction);
    if ((flags & kHasFunction) != 0) word += kWordBytes;
    if ((flags & kHasSourceLocation) != 0) word += 2 * kWordBytes;
    return tree_.function(
        fmt::format("{}@0x{:x}", last_component(path_at(word)), file_.u64(word + kWordBytes)));
  }

  FunctionRef named_function(std::uint64_t function, bool inlined) {
    if (function == 0 || file_.u64(function) == 0) return tree_.function(kUnknownFunction);
    const std::uint64_t key = 2 * function + (inlined ? 1 : 0);
    if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
    const FunctionRef made = tree_.function(file_.text(function), inlined);
    functions_.emplace(key, made);
    surviving([&] { tree_.locate(made, path_at(function + 0x18), file_.u32(function + 0x20)); });
    return made;
  }

  /// The path of the load module or source file that the pointer at `offset` leads to.
  std::string_view path_at(std::uint64_t offset) const {
    const std::uint64_t entry = file_.pointer(offset);
    return entry == 0 ? std::string_view() : file_.text(entry + 0x08);
  }

  const V4File& file_;
  TraceSink& sink_;
  ContextTree tree_;
  std::vector<bool> visited_;
  std::uint64_t visits_ = 0;
  std::vector<Siblings> pending_;
  std::unordered_map<std::uint64_t, FunctionRef> functions_;
  std::optional<Error> damage_;  ///< The first.
  std::uint64_t damage_count_ = 0;
};

KindNames read_kind_names(const V4File& file, TraceSink& sink) {
  KindNames kinds;
  try {
    const std::uint64_t section = file.section(kKindSection);
    const Array names{file.pointer(section), file.u8(section + 0x08), kWordBytes};
    for (std::uint32_t kind = 0; kind < names.count; ++kind) kinds[kind] = file.text(names[kind]);
  } catch (const Error& error) {
    sink.warn("unnamed_track", error.what());
  }
  return kinds;
}

}  // namespace

KindNames read_meta_db(const std::string& path, TraceSink& sink) {
  const V4File file(path, "meta");
  TreeWalk(file, sink).run();
  file.check_footer("_meta.db", sink);
  return read_kind_names(file, sink);
}

}  // namespace rankscope::hpctoolkit
