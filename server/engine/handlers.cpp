#include "server/engine/handlers.h"

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "server/analysis/answers.h"
#include "server/clocks/answer.h"
#include "server/compare/answer.h"
#include "server/diagnose/answer.h"
#include "server/export/answer.h"
#include "server/fit/answer.h"
#include "server/gpu/answer.h"
#include "server/launched/answer.h"
#include "server/query/answers.h"
#include "server/sql/answer.h"

namespace rankscope {
namespace {

struct Handler {
  const char* name;
  pb::Request::BodyCase body;
  void (*answer)(Query&, const pb::Request&);
};

template <auto kBody>
void answer_body(Query& query, const pb::Request& request) {
  answer(query, (request.*kBody)());
}

using pb::Request;

constexpr Handler kHandlers[] = {
    {"activity", Request::kActivity, answer_body<&Request::activity>},
    {"clocks", Request::kClocks, answer_body<&Request::clocks>},
    {"collective_summary", Request::kCollectiveSummary, answer_body<&Request::collective_summary>},
    {"collectives", Request::kCollectives, answer_body<&Request::collectives>},
    {"compare", Request::kCompare, answer_body<&Request::compare>},
    {"contexts", Request::kContexts, answer_body<&Request::contexts>},
    {"counters", Request::kCounters, answer_body<&Request::counters>},
    {"critical_path", Request::kCriticalPath, answer_body<&Request::critical_path>},
    {"density", Request::kDensity, answer_body<&Request::density>},
    {"diagnose", Request::kDiagnose, answer_body<&Request::diagnose>},
    {"export_trace", Request::kExportTrace, answer_body<&Request::export_trace>},
    {"fit", Request::kFit, answer_body<&Request::fit>},
    {"frame", Request::kFrame, answer_body<&Request::frame>},
    {"gpu", Request::kGpu, answer_body<&Request::gpu>},
    {"histogram", Request::kHistogram, answer_body<&Request::histogram>},
    {"info", Request::kInfo, answer_body<&Request::info>},
    {"iterations", Request::kIterations, answer_body<&Request::iterations>},
    {"launched_profile", Request::kLaunchedProfile, answer_body<&Request::launched_profile>},
    {"markers", Request::kMarkers, answer_body<&Request::markers>},
    {"matrix", Request::kMatrix, answer_body<&Request::matrix>},
    {"messages", Request::kMessages, answer_body<&Request::messages>},
    {"profile", Request::kProfile, answer_body<&Request::profile>},
    {"search", Request::kSearch, answer_body<&Request::search>},
    {"slots", Request::kSlots, answer_body<&Request::slots>},
    {"spread", Request::kSpread, answer_body<&Request::spread>},
    {"sql", Request::kSql, answer_body<&Request::sql>},
    {"stack", Request::kStack, answer_body<&Request::stack>},
    {"tracks", Request::kTracks, answer_body<&Request::tracks>},
};

}  // namespace

void answer_request(Query& query, const pb::Request& request) {
  const Handler* handler = std::ranges::find(kHandlers, request.body_case(), &Handler::body);
  if (handler == std::end(kHandlers))
    fail(ErrorCode::unsupported, "this server does not know that request; upgrade it");
  handler->answer(query, request);
}

bool allows_provisional(const pb::Request& request) {
  return request.info().allow_provisional() || request.frame().allow_provisional() ||
         request.contexts().allow_provisional() || request.tracks().allow_provisional();
}

std::vector<std::string> request_names() {
  std::vector<std::string> names;
  for (const Handler& handler : kHandlers) names.emplace_back(handler.name);
  return names;
}

}  // namespace rankscope
