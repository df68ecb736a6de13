#include "server/formats/hpctoolkit/experiment_xml.h"

#include "common/error.h"
#include "server/formats/hpctoolkit/context_tree.h"
#include "server/formats/hpctoolkit/xml_stream.h"

namespace rankscope::hpctoolkit {
namespace {

class ExperimentHandler : public XmlHandler {
 public:
  ExperimentHandler(const std::string& path, TraceSink& sink) : path_(path), sink_(sink), tree_(sink) {}

  void start(std::string_view element, const XmlAttributes& attributes) override {
    stack_.push_back(stack_.back());
    if (element == "M") return;
    if (element == "PF" || element == "Pr") {
      const FunctionRef function = frame(attributes);
      if (function != FunctionRef::none) stack_.back() = tree_.call(stack_.back(), function);
    } else if (element.size() > 1) {
      define(element, attributes);
    }
    if (const auto id = attributes.number<std::uint32_t>("it")) tree_.assign(*id, stack_.back());
  }

  void end() override { stack_.pop_back(); }
  void progress(double fraction) override { sink_.progress(fraction / 2); }

  Experiment finish(const std::optional<std::string>& fault) {
    if (fault && tree_.empty()) fail(ErrorCode::corrupt, "{}; copy it again, or run hpcprof again", *fault);
    if (fault) sink_.warn("damaged_tree", *fault + "; samples whose call paths follow are shown as idle");
    tree_.finish();
    return std::move(experiment_);
  }

 private:
  struct Procedure {
    std::string name;
    FunctionRef called = FunctionRef::none;
    FunctionRef inlined = FunctionRef::none;
  };

  void define(std::string_view element, const XmlAttributes& attributes) {
    if (element == "TraceDB") return define_clock(attributes);
    const auto id = attributes.number<std::uint32_t>("i");
    if (!id) return;
    if (element == "Procedure") procedures_[*id].name = attributes.text("n");
    if (element == "File") files_[*id] = attributes.text("n");
    if (element == "Identifier") experiment_.kinds[*id] = attributes.text("n");
  }

  void define_clock(const XmlAttributes& attributes) {
    constexpr std::uint64_t kNsPerSecond = 1'000'000'000;
    if (const auto per_second = attributes.number<std::uint64_t>("u")) {
      if (*per_second == 0 || kNsPerSecond % *per_second != 0) {
        fail(ErrorCode::corrupt, "{} gives {} time units a second, which is no whole number of nanoseconds",
             path_, *per_second);
      }
      experiment_.ns_per_tick = kNsPerSecond / *per_second;
    }
    const auto first = attributes.number<std::uint64_t>("db-min-time");
    const auto last = attributes.number<std::uint64_t>("db-max-time");
    if (first && last) experiment_.stated_range = {*first, *last};
  }

  /// None for the nameless elements that only mark where an inlined call was made.
  FunctionRef frame(const XmlAttributes& attributes) {
    const bool inlined = attributes.text("a") == "1";
    const auto found = procedures_.find(attributes.number<std::uint32_t>("n").value_or(kNone));
    if (found == procedures_.end()) {
      sink_.warn("unknown_procedure",
                 fmt::format("a frame in {} names no procedure of its table (first '{}')", path_,
                             attributes.text("n")));
      return tree_.function(kUnknownFunction, inlined);
    }
    Procedure& procedure = found->second;
    FunctionRef& function = inlined ? procedure.inlined : procedure.called;
    if (function != FunctionRef::none || (inlined && procedure.name.empty())) return function;

    const std::string_view file = file_of(attributes);
    const std::uint32_t line = attributes.number<std::uint32_t>("l").value_or(0);
    if (inlined && (procedure.name == "<inline>" || procedure.name == "-")) {
      return tree_.function(fmt::format("inlined from {}: {}", last_component(file), line), inlined);
    }
    function = tree_.function(procedure.name, inlined);
    if (line != 0) tree_.locate(function, file, line);
    return function;
  }

  std::string_view file_of(const XmlAttributes& attributes) const {
    const auto found = files_.find(attributes.number<std::uint32_t>("f").value_or(kNone));
    return found == files_.end() ? std::string_view() : found->second;
  }

  const std::string& path_;
  TraceSink& sink_;
  ContextTree tree_;
  Experiment experiment_;
  std::unordered_map<std::uint32_t, Procedure> procedures_;
  std::unordered_map<std::uint32_t, std::string> files_;
  std::vector<ContextRef> stack_ = {ContextRef::idle};  ///< The call path within each open element.
};

}  // namespace

Experiment read_experiment_xml(const std::string& path, TraceSink& sink) {
  ExperimentHandler handler(path, sink);
  return handler.finish(stream_xml(path, handler));
}

}  // namespace rankscope::hpctoolkit
