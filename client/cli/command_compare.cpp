#include "client/cli/command.h"
#include "client/cli/regression.h"
#include "client/cli/scope.h"
#include "client/lib/status_line.h"

namespace rankscope::client {
namespace {

/// Takes the new side of a comparison's tables.
void add_to_profile(pb::CompareRequest::Profile& profile, const pb::Table& table) {
  if (table.single()) {
    const TableOf<tables::compare::kRecord> batch(table);
    profile.set_processes(batch["new_processes"].integer(0));
    profile.set_elapsed_ns(batch["new_elapsed_ns"].integer(0));
    profile.set_active_ns(batch["new_active_ns"].integer(0));
    return;
  }
  const TableOf<tables::compare::kFunctions> batch(table);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    auto& function = *profile.add_functions();
    function.set_name(batch["function"].text(row));
    if (!batch["new_calls"].is_null(row))
      function.set_calls(static_cast<std::uint64_t>(batch["new_calls"].real(row)));
    function.set_inclusive_ns(batch["new_inclusive_ns"].integer(row));
    function.set_exclusive_ns(batch["new_exclusive_ns"].integer(row));
    function.set_category(batch["category"].text(row));
  }
}

pb::Info baseline_info(RemoteTrace& trace) {
  pb::Info info = trace.baseline_info();
  for (const pb::Warning& warning : info.warnings())
    if (warning.severity() != pb::Warning::NOTE)
      status_line().warn("in the base, " + warning.message(), warning.count());
  return info;
}

class CompareCommand : public Command {
 public:
  void declare(Options& options) override {
    options.value("--fail-above", "N%", "exit with 1 if the new run is slower by more than this",
                  [this](const std::string& word) { allowed_growth_ = parse_growth(word); });
    options.choice("--scale", "sums, or means (default: means if the runs differ in size)", scale_,
                   {{"total", pb::CompareRequest::TOTAL}, {"per-process", pb::CompareRequest::PER_PROCESS}});
    options.flag("--launched", "by operator: the GPU time that each function launches", launched_);
    add_pattern(options, "--function", "only these functions", function_);
    add_pattern(options, "--under", "only the time while such a function runs", under_);
    scope_.declare(options);
    add_instant(options, "--base-from", "where the base's window begins (default: as the new run's)",
                base_from_);
    add_instant(options, "--base-to", "where it ends", base_to_);
    options.value(
        "--base-processes", "LIST", "the base's processes (default: the same selection)",
        [this](const std::string& word) { *base_selection_.mutable_processes() = parse_ranges(word); });
  }

  void take_operands(Words& operands, bool has_source) override {
    is_in_batch_ = !has_source;
    const std::size_t sources = operands.size() + (is_in_batch_ ? 1 : 0);
    if (sources < 2) return;
    if (sources > 2) {
      fail(ErrorCode::bad_request,
           "compare takes two sources, not {}; name the folder of a run that has several files", sources);
    }
    base_source_ = {operands.front()};
    operands.erase(operands.begin());
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::CompareRequest& query = *request.mutable_compare();
    query.set_scale(scale_);
    query.set_launched(launched_);
    *query.mutable_function() = function_;
    *query.mutable_under() = under_;
    choose_base(query, invocation);
    scope_.apply(query, invocation.info());
    if (!allowed_growth_) invocation.limit_rows(query);

    RegressionFinder regressions(!function_.text().empty());
    invocation.print([&](const Invocation::AddTable& add) {
      invocation.trace().tables(request, [&](const pb::Table& batch) {
        regressions.add(batch);
        add(batch);
      });
    });
    if (allowed_growth_) judge(regressions, *allowed_growth_, invocation);
  }

 private:
  void choose_base(pb::CompareRequest& query, Invocation& invocation) {
    Access& access = invocation.access;
    if (!base_source_.empty()) {
      if (is_in_batch_ || !is_local_trace(base_source_) || !is_local_trace(access.source))
        return fetch_base(query, access);
      access.launch.server_options.push_back("--baseline=" + base_source_.front());
    }
    const bool has_baseline = invocation.info().has_baseline();
    if (!has_baseline && !base_from_ && !base_to_ && base_selection_.processes().empty()) {
      fail(ErrorCode::bad_request,
           "there is nothing to compare with; name BASE and NEW, or a part of this run with --base-from and "
           "--base-to");
    }
    query.set_base(has_baseline ? pb::CompareRequest::BASELINE : pb::CompareRequest::SAME_TRACE);
    set_base_scope(query, has_baseline ? baseline_info(invocation.trace()) : invocation.info());
  }

  static bool is_local_trace(const Words& words) {
    const TraceAddress source = parse_source(words);
    return source.kind == TraceAddress::Kind::traces && source.machine.empty();
  }

  void set_base_scope(pb::CompareRequest& query, const pb::Info& info) {
    *query.mutable_base_window() =
        base_from_ || base_to_ ? window_between(base_from_, base_to_, info) : scope_.window(info);
    base_info_ = info;
    *query.mutable_base_selection() =
        base_selection_.processes().empty() ? scope_.selection() : base_selection_;
  }

  /// From a server of its own, which compares it with itself. Options for starting one go where one starts.
  void fetch_base(pb::CompareRequest& query, Access& new_run) {
    Access base;
    base.source = base_source_;
    base.compression = new_run.compression;
    if (parse_source(base.source).kind == TraceAddress::Kind::traces) {
      base.launch = new_run.launch;
      if (parse_source(new_run.source).kind != TraceAddress::Kind::traces)
        new_run.launch = {.remote_command = base.launch.remote_command};
    }
    base.launch.remote_command = new_run.launch.remote_command;

    pb::Request request;
    pb::CompareRequest& own = *request.mutable_compare() = query;
    own.set_base(pb::CompareRequest::SAME_TRACE);
    own.set_scale(pb::CompareRequest::TOTAL);
    set_base_scope(own, base.trace().info());
    *own.mutable_window() = own.base_window();
    *own.mutable_selection() = own.base_selection();
    query.set_base(pb::CompareRequest::GIVEN);
    base.trace().tables(
        request, [&](const pb::Table& batch) { add_to_profile(*query.mutable_base_profile(), batch); });
  }

  void judge(const RegressionFinder& regressions, double allowed, Invocation& invocation) const {
    // A line of a batch has no exit status, so there the failure takes the answer's place.
    if (!is_in_batch_) invocation.out.flush();
    regressions.require_evidence(base_info_, invocation.info());
    if (!function_.text().empty() && !regressions.has_functions())
      fail(ErrorCode::not_found, "no function matches \"{}\", so --fail-above has nothing to judge",
           function_.text());
    if (const auto sentence = regressions.above(allowed)) throw Error(ErrorCode::limit, *sentence);
  }

  bool is_in_batch_ = false;
  bool launched_ = false;
  pb::Info base_info_;
  Words base_source_;
  Scope scope_;
  std::optional<Instant> base_from_;
  std::optional<Instant> base_to_;
  pb::Selection base_selection_;
  pb::CompareRequest::Scale scale_ = pb::CompareRequest::AUTOMATIC;
  pb::Pattern function_;
  pb::Pattern under_;
  std::optional<double> allowed_growth_;
};

}  // namespace

CommandSpec compare_command() {
  return {"compare",
          "functions ranked by how their time changed, between two runs or two windows",
          "rankscope compare before/traces.otf2 after/traces.otf2\n"
          "rankscope compare release nightly --fail-above 5%\n"
          "rankscope compare logs-a100 logs-h100 --launched\n"
          "rankscope compare run --base-from 10s --base-to 20s --from 510s --to 520s",
          make_command<CompareCommand>,
          CommandSpec::Kind::query,
          "[BASE_SOURCE] NEW_SOURCE"};
}

}  // namespace rankscope::client
