#include "tests/serving/forged_store.h"

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "server/store/checked_file.h"
#include "tests/serving/sample_run.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {

StorePayloads StorePayloads::of_sample_run() {
  const ScratchFolder folder;
  import_sample_run(folder.path());
  StorePayloads store;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const CheckedFile file(entry.path());
    store.id = file.store_id();
    store.files[entry.path().filename()] = file.read(0, file.size());
  }
  return store;
}

int ask_everything(const StorePayloads& store) {
  const ScratchFolder folder;
  for (const auto& [name, bytes] : store.files) {
    CheckedFileWriter file(folder.path() / name, 0, store.id);
    file.append(bytes);
    file.finish();
  }
  LocalServer server({folder.path()});
  int refused = 0;
  for (const std::string& bytes : sample_requests()) {
    pb::Request request;
    request.ParseFromString(bytes);
    try {
      server.ask(request);
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

}  // namespace rankscope::testing
