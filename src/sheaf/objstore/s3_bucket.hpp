#pragma once

#include <string>

#include "sheaf/remote/http_client.hpp"

namespace sheaf {

/// A place in an S3 bucket, and the way to it. Thread-safe.
class S3Bucket {
 public:
  /// `address` is "BUCKET/NAME".
  S3Bucket(const std::string& address, const Patience& patience);

  const HttpSettings& Http() const { return http_; }
  /// Of the keys. Empty, or it ends in '/'.
  const std::string& Prefix() const { return prefix_; }
  /// Otherwise nothing but a checksum shows that an upload was damaged on its way.
  bool HasTls() const;
  std::string Url() const;
  std::string Url(const std::string& blob) const;

  /// Throws unless the answer is success or, if that is allowed, that the object or range is not there.
  void Expect(const HttpExchange::Answer& answer, const std::string& action, const std::string& blob,
              bool mayBeAbsent) const;
  [[noreturn]] void Fail(const std::string& action, const std::string& blob, const std::string& deed) const;

 private:
  std::string name_;
  std::string prefix_;
  std::string endpoint_;
  std::string region_;
  std::string keysOrigin_;  ///< Empty without keys.
  HttpSettings http_;
};

}  // namespace sheaf
