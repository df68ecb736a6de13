#pragma once

#include <string_view>

/// How much arithmetic PyTorch's matrix products and convolutions do. No other place knows these operators.
namespace rankscope {

/// Floating-point operations. A large job does more than 64 bits can count.
using Flops = __uint128_t;

struct KnownOperator;

/// Null if its arithmetic is not known.
const KnownOperator* operator_named(std::string_view name);

/// Of one call with these attributes: two for each multiplication and addition that the definition has, and
/// eight if the numbers are complex. 0 unless the shapes and types are recorded and fit each other.
Flops flops_of(const KnownOperator& known, std::string_view attributes);

}  // namespace rankscope
