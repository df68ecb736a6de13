#include "tests/fuzz/questions.h"

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "tests/serving/sample_run.h"

namespace rankscope::fuzz {
namespace {

class QuestionList {
 public:
  /// The new request's `body`, which holds until the next call.
  template <class Body>
  Body& add(Body* (pb::Request::*body)()) {
    return *(requests_.emplace_back().*body)();
  }
  /// One request for each value of an enumeration.
  template <class Body, class Choice>
  void add_each(Body* (pb::Request::*body)(), void (Body::*set)(Choice), Choice last) {
    for (int choice = 0; choice <= last; ++choice) (add(body).*set)(static_cast<Choice>(choice));
  }
  void append_to(Seeds& seeds) const {
    for (const pb::Request& request : requests_) seeds.push_back(request.SerializeAsString());
  }

 private:
  std::vector<pb::Request> requests_;
};

Seeds make_questions() {
  using pb::Request;
  QuestionList list;
  list.add(&Request::mutable_info);
  list.add(&Request::mutable_contexts).set_all(true);
  list.add(&Request::mutable_tracks).mutable_selection()->set_order(pb::Selection::MOST_WAITING);
  list.add(&Request::mutable_tracks).set_grouping(pb::TracksRequest::HOST);
  list.add(&Request::mutable_slots).set_attributes(true);
  list.add(&Request::mutable_collectives);
  list.add(&Request::mutable_density).set_columns(16);
  list.add(&Request::mutable_activity).set_columns(16);
  list.add(&Request::mutable_spread).set_bins(2);
  list.add(&Request::mutable_messages).mutable_sent_in()->set_context(1);
  list.add(&Request::mutable_diagnose).set_by(pb::DiagnoseRequest::ITERATION);
  list.add(&Request::mutable_gpu);
  list.add(&Request::mutable_critical_path).set_columns(16);
  list.add(&Request::mutable_matrix);
  list.add(&Request::mutable_iterations);
  list.add(&Request::mutable_collective_summary);
  list.add(&Request::mutable_launched_profile).set_tree(true);
  list.add(&Request::mutable_histogram).mutable_function()->set_text("e");
  list.add(&Request::mutable_clocks);
  list.add(&Request::mutable_compare).set_base(pb::CompareRequest::SAME_TRACE);
  list.add(&Request::mutable_fit);
  list.add(&Request::mutable_sql).set_statement("SELECT * FROM slots c JOIN slots p ON p.id = c.parent_id");
  pb::FrameRequest& folded = list.add(&Request::mutable_frame);
  folded.set_rows(1);
  folded.set_columns(16);
  pb::CountersRequest& plot = list.add(&Request::mutable_counters);
  plot.set_form(pb::CountersRequest::COLUMNS);
  plot.set_columns(16);
  list.add_each(&Request::mutable_profile, &pb::ProfileRequest::set_grouping, pb::ProfileRequest::CATEGORY);
  list.add_each(&Request::mutable_search, &pb::SearchRequest::set_goal, pb::SearchRequest::PREVIOUS);
  list.add_each(&Request::mutable_export_trace, &pb::ExportRequest::set_format, pb::ExportRequest::REPLAY);
  Seeds seeds = testing::sample_requests();
  list.append_to(seeds);
  return seeds;
}

}  // namespace

const Seeds& questions() {
  static const Seeds all = make_questions();
  return all;
}

void ask_share(testing::LocalServer& server, std::size_t number) {
  for (std::size_t i = number % kQuestionShares; i < questions().size(); i += kQuestionShares) {
    pb::Request request;
    request.ParseFromString(questions()[i]);
    try {
      server.ask(request);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::internal || error.code() == ErrorCode::corrupt) throw;
    }
  }
}

}  // namespace rankscope::fuzz
