#include "common/error.h"

#include <cerrno>
#include <new>
#include <system_error>

namespace rankscope {

void fail_system(std::string_view action, std::string_view object) {
  const int cause = errno;
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  fail(cause == ENOENT ? ErrorCode::not_found : ErrorCode::system, "cannot {} {}: {}{}", action, object,
       std::generic_category().message(cause),
       full ? "; free some space there, or choose another folder" : "");
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::limit, "out of memory; use more nodes, fewer threads or a smaller --memory"};
  } catch (const std::system_error& error) {
    return {ErrorCode::system, error.what()};
  } catch (const std::exception& error) {
    return {ErrorCode::internal, fmt::format("internal error: {}", error.what())};
  } catch (...) {
    return {ErrorCode::internal, "internal error of an unknown kind"};
  }
}

}  // namespace rankscope
