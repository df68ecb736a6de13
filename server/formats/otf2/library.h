#pragma once

#include <otf2/otf2.h>

#include <exception>
#include <memory>
#include <string>

#include "server/formats/otf2/anchor.h"

namespace rankscope::otf2 {

/// Stops libotf2 from printing its errors. Call it before anything else in the library.
void capture_library_errors();

/// Whether libotf2 has reported an error on this thread. It does not return all that it reports.
bool library_has_failed();

/// What first went wrong in libotf2 on this thread since the last call.
std::string take_library_error();

/// Owns an object of the library.
template <class Object, auto release>
using Owned = std::unique_ptr<Object, std::integral_constant<decltype(release), release>>;

using ReaderHandle = Owned<OTF2_Reader, OTF2_Reader_Close>;

/// Opens the archive for this thread alone. Its cost does not depend on the archive's size.
ReaderHandle open_handle(const Anchor& anchor);

/// Carries an exception from a callback past the library's C frames.
class ExceptionRelay {
 public:
  template <class Action>
  OTF2_CallbackCode run(const Action& action) noexcept {
    try {
      action();
      return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      caught_ = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }

  void rethrow() const {
    if (caught_) std::rethrow_exception(caught_);
  }

 private:
  std::exception_ptr caught_;
};

/// The value under `key` of a map, or null.
template <class Map>
auto* find_in(Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace rankscope::otf2
