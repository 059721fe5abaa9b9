#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/byte_source.hpp"

namespace sheaf {

/// A request and its answer, however many tries lie between them.
struct HttpExchange {
  enum class Method : std::uint8_t { kGet, kPut, kPost, kDelete };

  Method method = Method::kGet;
  std::string url;
  /// Where `url` has led before, which is asked first. Cleared if that fails.
  std::string shortcut;
  std::vector<std::string> headers;
  std::vector<ByteView> body;
  /// If any, only this range is fetched, into them. Each starts where the one before ends.
  std::span<const ReadPart> parts;

  /// What a server says of a resource.
  struct Version {
    std::optional<std::uint64_t> size;  ///< Of all of it.
    std::string entityTag;
    std::string modified;

    /// The servers behind one address may agree on the tag and not on the time.
    bool operator==(const Version& other) const {
      return size == other.size && entityTag == other.entityTag && (!entityTag.empty() || modified == other.modified);
    }
  };

  struct Answer {
    long status = 0;   ///< 0 if none came.
    std::string url;   ///< Where it came from, after any redirects.
    std::string text;  ///< The body, unless it went into `parts`.
    bool hasAllParts = false;
    Version version;
    std::string bucketRegion;

    bool IsSuccess() const { return status / 100 == 2; }
  };
  Answer answer;
};

/// Who a request claims to be.
struct HttpCredentials {
  /// If set, requests are signed for this S3 region with `user` and `password`.
  std::string awsRegion;
  std::string user;
  std::string password;
  std::string sessionToken;
  std::string bearerToken;
  std::string clientCertificate;  ///< A PEM file that holds the key too.

  bool operator==(const HttpCredentials&) const = default;
};

/// What is particular to a kind of server: how one proves oneself to it, and what its errors mean. Thread-safe.
class HttpService {
 public:
  enum class Verdict : std::uint8_t {
    kAsUsual,  ///< The status decides.
    kMayPass,  ///< Worth another try, whatever the status.
    kRenewed,  ///< There are other credentials now.
  };

  virtual ~HttpService() = default;
  /// Asked before each try.
  virtual HttpCredentials Credentials() = 0;
  /// Hears how each try has ended.
  virtual Verdict Judge(const HttpCredentials& used, const HttpExchange::Answer& answer) = 0;
};

}  // namespace sheaf
