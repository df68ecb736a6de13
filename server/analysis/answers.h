#pragma once

#include "server/query/query.h"

/// The answer to each request of proto/analysis.proto.
namespace rankscope {

namespace pb {
class CriticalPathRequest;
class DiagnoseRequest;
class HistogramRequest;
class IterationsRequest;
class MatrixRequest;
}  // namespace pb

void answer(Query& query, const pb::CriticalPathRequest& request);
void answer(Query& query, const pb::DiagnoseRequest& request);
void answer(Query& query, const pb::HistogramRequest& request);
void answer(Query& query, const pb::IterationsRequest& request);
void answer(Query& query, const pb::MatrixRequest& request);

}  // namespace rankscope
