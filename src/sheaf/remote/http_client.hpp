#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "sheaf/remote/http_exchange.hpp"
#include "sheaf/remote/retry.hpp"

namespace sheaf {

struct HttpSettings {
  Patience patience;
  std::uint64_t mostAttempts = std::numeric_limits<std::uint64_t>::max();
  bool followsRedirects = false;
  std::shared_ptr<HttpService> service;
  std::string authorityFile;
  std::string authorityFolder;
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

  /// Repeats what has failed in a way that may pass, and continues a range where it broke off. Any status is then an
  /// answer; without one, it throws IoError. Once an exchange is given up, so are all that have no answer yet, with
  /// the same. Its messages hold no secret.
  void Run(std::span<HttpExchange> exchanges);

 private:
  HttpSettings settings_;
  void* multi_;
};

}  // namespace sheaf
