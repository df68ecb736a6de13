#include "server/formats/otf2/library.h"

#include <mutex>
#include <utility>

#include "common/error.h"

namespace rankscope::otf2 {
namespace {

thread_local OTF2_ErrorCode first_error = OTF2_SUCCESS;

OTF2_ErrorCode keep_error(void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*,
                          va_list) {
  // The first report is the cause; each caller within the library then adds one. Warnings are negative.
  if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
  return code;
}

}  // namespace

void capture_library_errors() {
  static std::once_flag once;
  std::call_once(once, [] { OTF2_Error_RegisterCallback(keep_error, nullptr); });
  first_error = OTF2_SUCCESS;
}

bool library_has_failed() { return first_error != OTF2_SUCCESS; }

std::string take_library_error() {
  const OTF2_ErrorCode code = std::exchange(first_error, OTF2_SUCCESS);
  return code == OTF2_SUCCESS ? "no reason given" : OTF2_Error_GetDescription(code);
}

ReaderHandle open_handle(const Anchor& anchor) {
  capture_library_errors();
  ReaderHandle handle(OTF2_Reader_Open(anchor.path.c_str()));
  if (handle && OTF2_Reader_SetSerialCollectiveCallbacks(handle.get()) == OTF2_SUCCESS) return handle;
  if (anchor.uses_sion) {
    fail(ErrorCode::unsupported,
         "{} uses the SION substrate, which this libotf2 lacks; build rankscope with the otf2-config of the "
         "Score-P that recorded it, or record with SCOREP_TRACING_USE_SION=false",
         anchor.path);
  }
  fail(ErrorCode::corrupt,
       "libotf2 " OTF2_VERSION " cannot open {} ({}); it is damaged, or needs a newer one", anchor.path,
       take_library_error());
}

}  // namespace rankscope::otf2
