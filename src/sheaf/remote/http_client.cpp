#include "sheaf/remote/http_client.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <list>
#include <thread>

#include "sheaf/base/clock.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kMostInFlight = 16;
constexpr std::size_t kLongestText = 16 * kMiB;

bool MayPass(long status) {
  constexpr std::array<long, 6> kStatuses{408, 429, 500, 502, 503, 504};
  return std::ranges::count(kStatuses, status) > 0;
}

/// A time-out is not among them: it has had its time.
bool MayPass(CURLcode code) {
  constexpr std::array kCodes{CURLE_COULDNT_CONNECT, CURLE_SEND_ERROR,   CURLE_RECV_ERROR,       CURLE_GOT_NOTHING,
                              CURLE_PARTIAL_FILE,    CURLE_HTTP2_STREAM, CURLE_SEND_FAIL_REWIND, CURLE_HTTP2};
  return std::ranges::count(kCodes, code) > 0;
}

void* NewMulti() {
  static const CURLcode status = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = status == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw Error("libcurl cannot start");
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, static_cast<long>(kMostInFlight));
  return multi;
}

}  // namespace

/// One try of one exchange, in flight for as long as it lives.
struct HttpClient::Attempt {
  Attempt(CURLM* owner, HttpExchange& wanted) : multi(owner), exchange(&wanted), parts(wanted.parts) {}
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() {
    curl_multi_remove_handle(multi, easy);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);
  }

  template <typename Value>
  void Set(CURLoption option, Value value) const {
    if (const CURLcode code = curl_easy_setopt(easy, option, value); code != CURLE_OK) {
      throw Error(Format("libcurl refuses option {}: {}", static_cast<int>(option), curl_easy_strerror(code)));
    }
  }
  void SetText(CURLoption option, const std::string& text) const {
    if (!text.empty()) Set(option, text.c_str());
  }

  void Authenticate(const HttpSettings& settings) const {
    if (!settings.awsRegion.empty()) SetText(CURLOPT_AWS_SIGV4, Format("aws:amz:{}:s3", settings.awsRegion));
    SetText(CURLOPT_USERNAME, settings.user);
    SetText(CURLOPT_PASSWORD, settings.password);
    if (!settings.bearerToken.empty()) Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    SetText(CURLOPT_XOAUTH2_BEARER, settings.bearerToken);
    SetText(CURLOPT_SSLCERT, settings.clientCertificate);
    SetText(CURLOPT_CAINFO, settings.authorityFile);
    SetText(CURLOPT_CAPATH, settings.authorityFolder);
  }

  void Start(const HttpSettings& settings) {
    exchange->answer = {};
    SetText(CURLOPT_URL, exchange->url);
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_FOLLOWLOCATION, settings.followsRedirects ? 1L : 0L);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_USERAGENT, "sheaf");
    Set(CURLOPT_CONNECTTIMEOUT, std::lround(settings.timeout));
    Set(CURLOPT_LOW_SPEED_TIME, std::lround(settings.timeout));
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_BUFFERSIZE, static_cast<long>(256 * kKiB));
    Set(CURLOPT_WRITEFUNCTION, &Attempt::Receive);
    Set(CURLOPT_WRITEDATA, this);
    Authenticate(settings);
    for (const std::string& header : settings.headers) headers = curl_slist_append(headers, header.c_str());
    headers = curl_slist_append(headers, "Expect:");  // It would cost each upload a round trip.
    Set(CURLOPT_HTTPHEADER, headers);

    if (!parts.empty()) SetText(CURLOPT_RANGE, Format("{}-{}", parts.front().offset, parts.back().End() - 1));
    if (exchange->method == HttpExchange::Method::kDelete) Set(CURLOPT_CUSTOMREQUEST, "DELETE");
    if (exchange->method == HttpExchange::Method::kPut) {
      curl_off_t size = 0;
      for (const ByteView piece : exchange->body) size += static_cast<curl_off_t>(piece.size());
      Set(CURLOPT_UPLOAD, 1L);
      Set(CURLOPT_INFILESIZE_LARGE, size);
      Set(CURLOPT_UPLOAD_BUFFERSIZE, static_cast<long>(256 * kKiB));
      Set(CURLOPT_READFUNCTION, &Attempt::Send);
      Set(CURLOPT_READDATA, this);
    }
    curl_multi_add_handle(multi, easy);
  }

  std::string Header(const char* name) const {
    curl_header* header = nullptr;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
  }

  /// Called with the first byte of the body, or at the end if there is none.
  void ReadHeaders() {
    HttpExchange::Answer& answer = exchange->answer;
    if (answer.status != 0) return;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &answer.status);
    answer.entityTag = Header("ETag");
    answer.modified = Header("Last-Modified");
    const std::string range = Header("Content-Range");  // "bytes FIRST-LAST/SIZE"
    answer.size = ParseInteger(range.empty() ? Header("Content-Length") : range.substr(range.rfind('/') + 1));
    // A server that knows no ranges answers with everything, from offset 0.
    if (const std::size_t first = range.find(' ') + 1; first != 0) {
      position = ParseInteger(range.substr(first, range.find('-') - first)).value_or(0);
    }
  }

  /// Returns whether more is wanted.
  bool Scatter(ByteView bytes) {
    while (!bytes.empty() && !parts.empty()) {
      const ReadPart& part = parts.front();
      if (position > part.offset + done) return false;
      const std::uint64_t unwanted = part.offset + done - position;
      const std::size_t count = std::min<std::uint64_t>(bytes.size(), unwanted > 0 ? unwanted : part.to.size() - done);
      if (unwanted == 0) {
        std::memcpy(&part.to[done], bytes.data(), count);
        done += count;
      }
      position += count;
      bytes.remove_prefix(count);
      if (done < part.to.size()) continue;
      parts = parts.subspan(1);
      done = 0;
    }
    exchange->answer.hasAllParts = parts.empty();
    return bytes.empty();
  }

  static std::size_t Receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto& attempt = *static_cast<Attempt*>(self);
    HttpExchange::Answer& answer = attempt.exchange->answer;
    attempt.ReadHeaders();
    if (answer.IsSuccess() && !attempt.exchange->parts.empty()) return attempt.Scatter({bytes, size}) ? size : 0;
    answer.text.append(bytes, size);
    return answer.text.size() > kLongestText ? 0 : size;
  }

  static std::size_t Send(char* to, std::size_t one, std::size_t count, void* self) {
    auto& attempt = *static_cast<Attempt*>(self);
    const std::vector<ByteView>& body = attempt.exchange->body;
    std::size_t sent = 0;
    while (sent < one * count && attempt.piece < body.size()) {
      const std::size_t copied = body[attempt.piece].copy(to + sent, (one * count) - sent, attempt.done);
      sent += copied;
      attempt.done += copied;
      if (attempt.done < body[attempt.piece].size()) continue;
      ++attempt.piece;
      attempt.done = 0;
    }
    return sent;
  }

  CURLM* multi;
  CURL* easy = curl_easy_init();
  curl_slist* headers = nullptr;
  HttpExchange* exchange;
  std::span<const ReadPart> parts;  ///< Those that are not yet full.
  std::uint64_t position = 0;       ///< In the resource, of the next byte to arrive.
  std::size_t piece = 0;            ///< Of the body.
  std::size_t done = 0;             ///< Of the present part or piece.
};

std::vector<HttpExchange> RangeRequests(const std::string& url, std::span<const ReadPart> parts) {
  std::vector<HttpExchange> exchanges;
  while (!parts.empty()) {
    std::size_t count = 1;
    while (count < parts.size() && parts[count].offset == parts[count - 1].End()) ++count;
    exchanges.push_back({.url = url, .parts = parts.first(count)});
    parts = parts.subspan(count);
  }
  return exchanges;
}

HttpClient::HttpClient(HttpSettings settings) : settings_(std::move(settings)), multi_(NewMulti()) {}

HttpClient::~HttpClient() { curl_multi_cleanup(multi_); }

void HttpClient::Run(std::span<HttpExchange> exchanges) {
  std::vector<HttpExchange*> open(exchanges.size());
  std::ranges::transform(exchanges, open.begin(), [](HttpExchange& exchange) { return &exchange; });
  std::uint64_t milliseconds = 100;
  for (std::uint64_t attempt = 1; !(open = RunOnce(open, attempt >= settings_.attempts)).empty(); ++attempt) {
    // A random share keeps a thousand ranks from coming back together.
    for (std::uint64_t left = milliseconds + (RandomNumber() % milliseconds); left > 0;) {
      ThrowIfStopped();
      const std::uint64_t slice = std::min<std::uint64_t>(left, 250);
      std::this_thread::sleep_for(std::chrono::milliseconds(slice));
      left -= slice;
    }
    milliseconds = std::min<std::uint64_t>(2 * milliseconds, 10'000);
  }
}

std::vector<HttpExchange*> HttpClient::RunOnce(std::span<HttpExchange* const> exchanges, bool isLastAttempt) {
  std::vector<HttpExchange*> again;
  std::list<Attempt> flying;
  Stopwatch silence;
  while (!exchanges.empty() || !flying.empty()) {
    for (; !exchanges.empty() && flying.size() < kMostInFlight; exchanges = exchanges.subspan(1)) {
      flying.emplace_back(multi_, *exchanges.front()).Start(settings_);
    }
    int count = 0;
    if (const CURLMcode code = curl_multi_perform(multi_, &count); code != CURLM_OK) {
      throw Error(Format("libcurl failed: {}", curl_multi_strerror(code)));
    }
    const std::size_t before = flying.size();
    while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
      const auto attempt = std::ranges::find(flying, message->easy_handle, &Attempt::easy);
      attempt->ReadHeaders();
      HttpExchange& exchange = *attempt->exchange;
      const CURLcode code = exchange.answer.hasAllParts ? CURLE_OK : message->data.result;
      if (!isLastAttempt && (code == CURLE_OK ? MayPass(exchange.answer.status) : MayPass(code))) {
        again.push_back(&exchange);
      } else if (code != CURLE_OK) {
        throw Error(Format("no answer from '{}': {}", Redact(exchange.url), curl_easy_strerror(code)));
      }
      flying.erase(attempt);
    }
    int ready = 0;
    if (flying.size() == before) curl_multi_poll(multi_, nullptr, 0, 1000, &ready);
    if (ready > 0 || flying.size() != before) silence = {};
    if (IsStopRequested() && silence.Seconds() >= kStopPatienceSeconds) {
      throw IoError(Format("{}, without waiting for '{}'", DescribeStop(), Redact(flying.front().exchange->url)));
    }
  }
  return again;
}

}  // namespace sheaf
