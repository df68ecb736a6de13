#pragma once

#include "server/query/query.h"

/// The answers to the requests of proto/analysis.proto that need no folder of their own.
namespace rankscope {

namespace pb {
class CollectiveSummaryRequest;
class CriticalPathRequest;
class HistogramRequest;
class IterationsRequest;
class MatrixRequest;
}  // namespace pb

void answer(Query& query, const pb::CollectiveSummaryRequest& request);
void answer(Query& query, const pb::CriticalPathRequest& request);
void answer(Query& query, const pb::HistogramRequest& request);
void answer(Query& query, const pb::IterationsRequest& request);
void answer(Query& query, const pb::MatrixRequest& request);

}  // namespace rankscope
