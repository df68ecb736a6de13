#pragma once

#include "server/query/query.h"

/// The answer to each request, as proto/ describes it.
namespace rankscope {

namespace pb {
class ActivityRequest;
class CollectivesRequest;
class ContextsRequest;
class CountersRequest;
class DensityRequest;
class FrameRequest;
class InfoRequest;
class MarkersRequest;
class MessagesRequest;
class ProfileRequest;
class SearchRequest;
class SlotsRequest;
class SpreadRequest;
class StackRequest;
class TracksRequest;
}  // namespace pb

void answer(Query& query, const pb::ActivityRequest& request);
void answer(Query& query, const pb::CollectivesRequest& request);
void answer(Query& query, const pb::ContextsRequest& request);
void answer(Query& query, const pb::CountersRequest& request);
void answer(Query& query, const pb::DensityRequest& request);
void answer(Query& query, const pb::FrameRequest& request);
void answer(Query& query, const pb::InfoRequest& request);
void answer(Query& query, const pb::MarkersRequest& request);
void answer(Query& query, const pb::MessagesRequest& request);
void answer(Query& query, const pb::ProfileRequest& request);
void answer(Query& query, const pb::SearchRequest& request);
void answer(Query& query, const pb::SlotsRequest& request);
void answer(Query& query, const pb::SpreadRequest& request);
void answer(Query& query, const pb::StackRequest& request);
void answer(Query& query, const pb::TracksRequest& request);

}  // namespace rankscope
