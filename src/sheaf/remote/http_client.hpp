#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/byte_source.hpp"

namespace sheaf {

struct HttpSettings {
  double timeout = 60;  ///< Seconds without progress.
  std::uint64_t attempts = 5;
  bool followsRedirects = false;
  /// If set, requests are signed for this S3 region with `user` and `password`.
  std::string awsRegion;
  std::string user;
  std::string password;
  std::string bearerToken;
  std::vector<std::string> headers;
  std::string clientCertificate;  ///< A PEM file that holds the key too.
  std::string authorityFile;
  std::string authorityFolder;
};

struct HttpExchange {
  enum class Method : std::uint8_t { kGet, kPut, kDelete };

  Method method = Method::kGet;
  std::string url;
  std::vector<ByteView> body;
  /// If any, only this range is fetched, into them. Each starts where the one before ends.
  std::span<const ReadPart> parts;

  struct Answer {
    long status = 0;
    std::string text;  ///< The body, unless it went into `parts`.
    bool hasAllParts = false;
    std::optional<std::uint64_t> size;  ///< Of the whole resource.
    std::string entityTag;
    std::string modified;

    bool IsSuccess() const { return status / 100 == 2; }
  };
  Answer answer;
};

/// One exchange for each run of adjacent parts.
std::vector<HttpExchange> RangeRequests(const std::string& url, std::span<const ReadPart> parts);

/// Runs exchanges side by side, over connections that it keeps. For one thread at a time.
class HttpClient {
 public:
  explicit HttpClient(HttpSettings settings);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// Repeats, after growing pauses, what failed in a way that may pass. Any status is then an answer; without one,
  /// it throws. Its messages hold no secret.
  void Run(std::span<HttpExchange> exchanges);

 private:
  struct Attempt;
  /// Returns those to repeat.
  std::vector<HttpExchange*> RunOnce(std::span<HttpExchange* const> exchanges, bool isLastAttempt);

  HttpSettings settings_;
  void* multi_;
};

}  // namespace sheaf
