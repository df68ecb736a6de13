#include "server/net/tls.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <array>
#include <cstdint>
#include <system_error>

#include "common/error.h"
#include "server/net/token.h"

namespace rankscope::net {
namespace {

constexpr long kDaySeconds = 24L * 60 * 60;

/// OpenSSL's oldest error, which is the cause of the others.
std::string openssl_cause() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown cause";
}

void require_openssl(bool ok) {
  if (!ok) fail(ErrorCode::system, "cannot set up TLS: {}", openssl_cause());
}

void fill_certificate(X509* certificate, EVP_PKEY* key) {
  // Browsers refuse a second certificate with an issuer and serial number that they have seen.
  std::uint64_t serial = 0;
  require_openssl(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  X509_NAME* name = X509_get_subject_name(certificate);
  const auto* common_name = reinterpret_cast<const unsigned char*>("rankscope-server");
  require_openssl(X509_set_version(certificate, X509_VERSION_3) == 1 &&
                  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1 &&
                  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDaySeconds) != nullptr &&
                  X509_gmtime_adj(X509_getm_notAfter(certificate), 365 * kDaySeconds) != nullptr &&
                  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, common_name, -1, -1, 0) == 1 &&
                  X509_set_issuer_name(certificate, name) == 1 && X509_set_pubkey(certificate, key) == 1 &&
                  X509_sign(certificate, key, EVP_sha256()) > 0);
}

}  // namespace

TlsIdentity::TlsIdentity() : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  require_openssl(context_ && SSL_CTX_set_min_proto_version(context(), TLS1_2_VERSION) == 1);
  SSL_CTX_set_options(context(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context(), SSL_SESS_CACHE_OFF);
  // A job has nobody to ask for a pass phrase.
  SSL_CTX_set_default_passwd_cb(context(), [](char*, int, int, void*) { return -1; });
}

TlsIdentity TlsIdentity::self_signed() {
  TlsIdentity identity;
  const std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const std::shared_ptr<X509> certificate(X509_new(), X509_free);
  require_openssl(key && certificate);
  fill_certificate(certificate.get(), key.get());
  require_openssl(SSL_CTX_use_certificate(identity.context(), certificate.get()) == 1 &&
                  SSL_CTX_use_PrivateKey(identity.context(), key.get()) == 1);
  return identity;
}

TlsIdentity TlsIdentity::from_files(const std::string& certificate, const std::string& key) {
  TlsIdentity identity;
  if (SSL_CTX_use_certificate_chain_file(identity.context(), certificate.c_str()) != 1) {
    fail(ErrorCode::bad_request, "cannot use the certificate {}: {}; give a PEM file", certificate,
         openssl_cause());
  }
  if (SSL_CTX_use_PrivateKey_file(identity.context(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(identity.context()) != 1) {
    fail(ErrorCode::bad_request, "cannot use the key {}: {}; give the certificate's key as unencrypted PEM",
         key, openssl_cause());
  }
  return identity;
}

std::string TlsIdentity::fingerprint() const {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  require_openssl(X509_digest(SSL_CTX_get0_certificate(context()), EVP_sha256(), digest.data(), nullptr) ==
                  1);
  return lower_hex(digest);
}

}  // namespace rankscope::net
