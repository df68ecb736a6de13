#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace rankscope::net {

/// A certificate and its key. Copies share them.
class TlsIdentity {
 public:
  /// A new key, which never leaves memory, with a certificate that it has signed itself.
  static TlsIdentity self_signed();
  /// Reads a PEM certificate chain and its unencrypted key, or throws.
  static TlsIdentity from_files(const std::string& certificate, const std::string& key);

  /// The SHA-256 of the DER certificate, in lower-case hex.
  std::string fingerprint() const;
  ssl_ctx_st* context() const { return context_.get(); }

 private:
  TlsIdentity();
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace rankscope::net
