#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

namespace rankscope::sql {

/// Null, or one of SQL's types. It does not own its text.
using Value = std::variant<std::monostate, std::int64_t, double, std::string_view>;

inline Value integer_value(std::integral auto number) { return static_cast<std::int64_t>(number); }
inline Value nullable(std::optional<std::uint32_t> id) { return id ? integer_value(*id) : Value(); }
inline Value nullable(std::optional<std::string_view> text) { return text ? Value(*text) : Value(); }

}  // namespace rankscope::sql
