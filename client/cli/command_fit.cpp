#include "client/cli/command.h"
#include "client/cli/fit_answer.h"
#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/lib/status_line.h"
#include "common/text.h"
#include "common/units.h"

namespace rankscope::client {
namespace {

class FitCommand : public Command {
 public:
  void declare(Options& options) override {
    options.choice("--by", "fit each host by itself, as elements of a platform file", by_host_,
                   {{"host", true}});
    options.value("--os", "STRING", "judge this value of smpi/os instead of fitting one",
                  [this](const std::string& word) { query_.set_send(to_utf8(word)); });
    options.value("--ois", "STRING", "the same for smpi/ois",
                  [this](const std::string& word) { query_.set_isend(to_utf8(word)); });
    options.value("--or", "STRING", "the same for smpi/or",
                  [this](const std::string& word) { query_.set_receive(to_utf8(word)); });
    options.value("--detached-threshold", "SIZE",
                  "from this size on a send waits for its receive (default: 65536)",
                  [this](const std::string& word) { query_.set_detached_threshold(parse_size(word)); });
    options.flag("--points", "also list the measured and the fitted time at each size", lists_points_);
    scope_.declare(options);
    picture_.declare(options, false);
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::FitRequest& query = *request.mutable_fit() = query_;
    query.set_by_host(by_host_);
    query.set_points(lists_points_ || picture_.is_wanted());
    scope_.apply(query, invocation.info());

    FitAnswer answer;
    const bool for_people = invocation.format == Format::table;
    invocation.print([&](const Invocation::AddTable& add) {
      invocation.trace().tables(request, [&](const pb::Table& batch) {
        answer.add(batch);
        if (is_batch_of(tables::fit::kPoints, batch) ? lists_points_ : !for_people) add(batch);
      });
    });
    if (for_people) invocation.out.write((lists_points_ ? "\n" : "") + answer.for_simgrid());
    if (picture_.is_wanted()) {
      Canvas canvas =
          draw_fits(picture_.page(), picture_.title_or(invocation.info().name()), answer.panels());
      picture_.write(canvas, invocation);
    }
    if (answer.has_evidence()) return;
    invocation.out.flush();
    status_line().remark("rankscope: this trace cannot support a fit; the answer says why for each option");
    invocation.exit_status = 1;
  }

 private:
  pb::FitRequest query_;
  bool by_host_ = false;
  bool lists_points_ = false;
  Scope scope_;
  PictureOptions picture_;
};

}  // namespace

CommandSpec fit_command() {
  return {"fit", "SimGrid's overheads smpi/os, smpi/ois and smpi/or, fitted to the sends and receives",
          "rankscope fit pingpong/traces.otf2 -o fit.png\n"
          "rankscope fit pingpong/traces.otf2 --by host\n"
          "rankscope fit run.trace --os '0:2e-6:1e-9;1024:5e-6:4e-10' --points",
          make_command<FitCommand>};
}

}  // namespace rankscope::client
