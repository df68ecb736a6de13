#include <algorithm>
#include <map>

#include "common/tables.h"
#include "server/base/pack.h"
#include "server/query/subject.h"
#include "server/query/table_writer.h"
#include "server/sql/table.h"

namespace rankscope::sql {
namespace {

// clang-format off
constexpr TableSpec kSlotColumns = tables::kSlots.with({
    {"process", ColumnKind::integer},
    {"duration_ns", ColumnKind::duration},
    {"parent", ColumnKind::text},
    {"role", ColumnKind::text},
    {"id", ColumnKind::integer},
    {"parent_id", ColumnKind::integer},
    {"attributes", ColumnKind::text},
});
// clang-format on

consteval int slot_column(std::string_view name) { return column_of(kSlotColumns, name); }

/// Numbers all slots of a trace by the step that opens them, and then by depth.
class SlotIds {
 public:
  explicit SlotIds(const Trace& trace) : trace_(trace), depths_(std::max(trace.tree().max_height(), 1U)) {
    for (TrackId track = 0; track < trace.track_count(); ++track)
      steps_before_.push_back(steps_before_.back() + trace.layout(track).steps);
  }

  std::int64_t of(TrackId track, const Slot& slot) const {
    return static_cast<std::int64_t>((steps_before_[track] + slot.first_step) * depths_ + slot.depth);
  }
  /// The track and the begin of the slot with this id, if there can be one.
  std::optional<std::pair<TrackId, Time>> place_of(std::int64_t id) const {
    std::uint64_t step = static_cast<std::uint64_t>(id) / depths_;
    if (id < 0 || step >= steps_before_.back()) return std::nullopt;
    const auto track =
        static_cast<TrackId>(std::ranges::upper_bound(steps_before_, step) - steps_before_.begin() - 1);
    step -= steps_before_[track];
    StepBlock block;
    const std::uint64_t first = trace_.steps(track).decode_from(step, block);
    return std::pair(track, block.times[step - first]);
  }

 private:
  const Trace& trace_;
  std::uint64_t depths_;
  std::vector<std::uint64_t> steps_before_{0};  ///< By track.
};

struct SlotPass {
  std::span<const TrackId> tracks;
  Interval window;
  std::shared_ptr<const SlotFilter> filter;
  const SlotIds* ids = nullptr;  ///< If they are asked for.
  bool finds_parents = false;    ///< The filter then lets every caller pass.
};

class SlotRows final : public Rows {
 public:
  SlotRows(const TableContext& context, AttributeReader& attributes, SlotPass pass)
      : context_(context), trace_(context.trace), attributes_(attributes), pass_(std::move(pass)) {}

  bool next() override {
    while (true) {
      slot_ = cursor_ ? cursor_->next() : nullptr;
      if (slot_ == nullptr) {
        if (!open_next_track()) return false;
        continue;
      }
      if (!pass_.finds_parents) return true;
      stack_.resize(slot_->depth + 1);
      stack_.back() = pass_.ids->of(track_, *slot_);
      if (pass_.window.holds(slot_->time)) return true;
    }
  }

  Value value(int column) override {
    const CallTree& tree = trace_.tree();
    switch (column) {
      case slot_column("track"):
        return integer_value(track_);
      case slot_column("depth"):
        return integer_value(slot_->depth);
      case slot_column("function"):
        return trace_.function_name(tree.function(slot_->context));
      case slot_column("begin_ns"):
        return slot_->time.begin;
      case slot_column("end_ns"):
        return slot_->time.end;
      case slot_column("context"):
        return integer_value(slot_->context);
      case slot_column("process"):
        return nullable(id_or_null(record_->process));
      case slot_column("duration_ns"):
        return slot_->time.length();
      case slot_column("parent"):
        return nullable(function_or_null(trace_, tree.function(tree.parent(slot_->context))));
      case slot_column("role"):
        return role_name(trace_.meaning(tree.function(slot_->context)).role_on(record_->side()));
      case slot_column("id"):
        return pass_.ids->of(track_, *slot_);
      case slot_column("parent_id"):
        return slot_->depth == 0 ? Value() : stack_[slot_->depth - 1];
      default:
        text_ = cursor_->attributes(*slot_, attributes_);
        return nullable(text_or_null(text_));
    }
  }

  RowKey key() const override { return {track_, static_cast<std::int64_t>(slot_->first_step), slot_->depth}; }

  double progress() const override {
    const TrackLayout& layout = trace_.layout(track_);
    const double of_track = share_before(slot_->time.begin, pass_.window, {layout.begin, layout.end});
    return (static_cast<double>(opened_ - 1) + of_track) / static_cast<double>(pass_.tracks.size());
  }

 private:
  bool open_next_track() {
    cursor_.reset();
    if (opened_ == pass_.tracks.size()) return false;
    context_.check();
    track_ = pass_.tracks[opened_++];
    record_ = &trace_.track(track_);
    // A call of no length at the window's begin may have a caller that ends there.
    const Time begin = std::max(pass_.window.begin - (pass_.finds_parents ? 1 : 0), -kTimeLimit);
    cursor_.emplace(trace_, track_, Interval{begin, pass_.window.end}, pass_.filter.get(),
                    [this] { context_.check(); });
    return true;
  }

  const TableContext& context_;
  const Trace& trace_;
  AttributeReader& attributes_;
  SlotPass pass_;
  std::size_t opened_ = 0;
  TrackId track_ = kNone;
  const TrackRecord* record_ = nullptr;
  std::optional<SlotCursor> cursor_;
  const Slot* slot_ = nullptr;
  std::vector<std::int64_t> stack_;  ///< The ids of the slot and its callers.
  std::string text_;
};

Table::Shape shape_of_slots(const Trace& trace) {
  // Opening a cursor decodes a block or two of steps, whatever the window.
  constexpr double kCursorCost = 100;
  // The index passes over the stretches without a function, but a frequent one is in all of them.
  constexpr double kGainByFunction = 4;
  const auto slots = static_cast<double>(trace.manifest().counts.steps) / 2;
  Table::Shape shape{"slots",
                     kSlotColumns,
                     {{slot_column("track"), Index::Kind::number, 1.0 * trace.track_count()},
                      {slot_column("process"), Index::Kind::number, 1.0 * trace.manifest().processes},
                      {slot_column("depth"), Index::Kind::number, 2},
                      {slot_column("id"), Index::Kind::number, slots},
                      {slot_column("function"), Index::Kind::name, kGainByFunction},
                      {slot_column("begin_ns"), Index::Kind::time},
                      {slot_column("end_ns"), Index::Kind::time}},
                     slots,
                     kCursorCost,
                     {{slot_column("track"), slot_column("begin_ns")}}};
  // SQL puts null first, as this does with kNone + 1.
  const auto process_of = [&](TrackId track) -> ProcessId { return trace.track(track).process + 1; };
  if (std::ranges::is_sorted(all_below(trace.track_count()), {}, process_of))
    shape.orders.push_back({slot_column("process"), slot_column("track"), slot_column("begin_ns")});
  return shape;
}

class SlotTable final : public Table {
 public:
  explicit SlotTable(const TableContext& context)
      : Table(shape_of_slots(context.trace)), context_(context), attributes_(context.trace) {}

  std::unique_ptr<Rows> read(const Conditions& conditions) override {
    const Scope& scope = *context_.scope;
    SlotPass pass{.window = window_for(conditions, scope),
                  .finds_parents = conditions.uses(slot_column("parent_id"))};
    const Bounds id = conditions.bounds[slot_column("id")];
    if (pass.finds_parents || conditions.uses(slot_column("id")) || !id.is_open())
      pass.ids = ids_ ? &*ids_ : &ids_.emplace(context_.trace);

    Bounds tracks = conditions.bounds[slot_column("track")];
    if (id.low == id.high) {
      const auto [track, begin] = pass.ids->place_of(id.low).value_or(std::pair(kNone, Time{0}));
      tracks = {track, track};
      pass.window = narrowed(pass.window, {begin, begin});
    } else {
      pass.filter = filter_for(conditions, pass.finds_parents);
    }
    pass.tracks = scope.tracks(tracks, conditions.bounds[slot_column("process")]);
    return std::make_unique<SlotRows>(context_, attributes_, std::move(pass));
  }

 private:
  /// A join asks for the same few again and again, and each costs a pass over all contexts.
  std::shared_ptr<const SlotFilter> filter_for(const Conditions& conditions, bool any_function) {
    constexpr std::size_t kMostKeptBytes = 64 << 20;
    const Trace& trace = context_.trace;
    const auto max_depth = static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(conditions.bounds[slot_column("depth")].high, 0, kMaxDepth));
    any_function = any_function || conditions.names.empty();
    std::string key = pack(max_depth);
    for (const NameTest& test : conditions.names) {
      if (!any_function) key += pack(test.form) + pack(test.texts);
    }
    if (const auto kept = filters_.find(key); kept != filters_.end()) return kept->second;

    const auto name_of = [&](FunctionId function) { return trace.function_name(function); };
    const auto count = static_cast<std::uint32_t>(trace.functions().size());
    const FunctionSet functions =
        any_function ? FunctionSet() : FunctionSet(conditions.passing_names(count, name_of));
    kept_bytes_ += trace.tree().size() + key.size() + sizeof(SlotFilter);
    if (kept_bytes_ > kMostKeptBytes) {
      filters_.clear();
      kept_bytes_ = 0;
    }
    return filters_[key] = slot_filter(trace.tree(), functions, max_depth);
  }

  const TableContext& context_;
  AttributeReader attributes_;
  std::optional<SlotIds> ids_;
  std::map<std::string, std::shared_ptr<const SlotFilter>> filters_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Table> slots_table(const TableContext& context) {
  return std::make_unique<SlotTable>(context);
}

}  // namespace rankscope::sql
