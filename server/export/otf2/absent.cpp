// Stands in for the OTF2 export in a build without libotf2.
#include "common/error.h"
#include "server/export/exporting.h"

namespace rankscope {

void export_otf2(Exporting& /*exporting*/) {
  fail(ErrorCode::unsupported,
       "this server was built without libotf2; export another format, or build with it");
}

}  // namespace rankscope
