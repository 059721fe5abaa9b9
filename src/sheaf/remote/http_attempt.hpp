#pragma once

#include <curl/curl.h>

#include "sheaf/remote/http_client.hpp"

namespace sheaf {

/// How much of an exchange's range has arrived, in all its tries.
struct RangeProgress {
  std::span<const ReadPart> parts;  ///< Those that are not yet full.
  std::size_t done = 0;             ///< Of the first of them.
  /// Of the answer that the bytes so far came in.
  std::optional<std::pair<std::string, HttpExchange::Version>> source;

  std::uint64_t NextOffset() const { return parts.front().offset + done; }
};

/// One try of one exchange, in flight for as long as it lives.
class HttpAttempt {
 public:
  /// Asks for what `range` still lacks.
  HttpAttempt(CURLM* multi, const HttpSettings& settings, HttpExchange& exchange, RangeProgress& range, bool isRetry);
  HttpAttempt(const HttpAttempt&) = delete;
  HttpAttempt& operator=(const HttpAttempt&) = delete;
  ~HttpAttempt() { curl_multi_remove_handle(multi_, easy_.get()); }

  bool Is(const CURL* easy) const { return easy == easy_.get(); }
  /// Since the last byte has moved, either way.
  double SilentSeconds() const { return silence_.Seconds(); }
  bool IsConnected() const;

  /// Completes the exchange's answer.
  void Finish() { ReadHeaders(); }
  const HttpCredentials& Credentials() const { return credentials_; }
  /// Whether the range has got further.
  bool HasGained() const { return hasGained_; }
  /// Whether it was broken off, as its bytes would not continue those of the tries before it.
  bool HasMetOtherVersion() const { return hasMetOtherVersion_; }
  /// The pause that the server asks for, or 0.
  double RetryAfter() const;

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) const;
  void SetText(CURLoption option, const std::string& text) const;
  void AddHeader(const std::string& line);
  void Authenticate();
  void Upload();

  std::string Header(const char* name) const;
  /// Called with the first byte of the body, or at the end if there is none.
  void ReadHeaders();
  /// Returns whether more is wanted.
  bool Scatter(ByteView bytes);

  // libcurl calls these.
  static int Prepare(void* self, curl_socket_t socket, curlsocktype purpose);
  static std::size_t Hear(char* line, std::size_t one, std::size_t size, void* self);
  static std::size_t Receive(char* bytes, std::size_t one, std::size_t size, void* self);
  static std::size_t Send(char* to, std::size_t one, std::size_t count, void* self);

  CURLM* multi_;
  HttpExchange* exchange_;
  RangeProgress* range_;
  HttpCredentials credentials_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
  curl_socket_t socket_ = CURL_SOCKET_BAD;  ///< If it has opened one.
  Stopwatch silence_;
  std::uint64_t position_ = 0;  ///< In the resource, of the next byte to arrive.
  std::size_t piece_ = 0;       ///< Of the body.
  std::size_t sent_ = 0;        ///< Of that piece.
  bool hasGained_ = false;
  bool hasMetOtherVersion_ = false;
};

}  // namespace sheaf
