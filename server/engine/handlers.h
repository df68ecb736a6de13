#pragma once

#include <string>
#include <vector>

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class Request;
}

/// Throws if the request is of a kind that this server does not know.
void answer_request(Query& query, const pb::Request& request);
bool allows_provisional(const pb::Request& request);
std::vector<std::string> request_names();

}  // namespace rankscope
