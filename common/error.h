#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace rankscope {

/// Numbered as `Failure.Code` in the protocol.
enum class ErrorCode {
  internal,
  bad_request,
  not_found,
  unsupported,
  corrupt,
  system,
  denied,
  limit,
  cancelled,
  unavailable,
};

/// A failure that the user will read: one sentence with the cause and, where there is one, the remedy.
/// It starts in lower case and has no full stop, since the program's name is put before it.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws "cannot ACTION OBJECT: " and what `errno` means.
[[noreturn]] void fail_system(std::string_view action, std::string_view object);

/// The exception being handled, of whatever type, as an Error. Call it only inside a `catch`.
Error current_error();

}  // namespace rankscope
