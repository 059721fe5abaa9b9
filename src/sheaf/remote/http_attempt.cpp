#include "sheaf/remote/http_attempt.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kLongestText = 16 * kMiB;
constexpr long kTransferBuffer = 256 * kKiB;

}  // namespace

template <typename Value>
void HttpAttempt::Set(CURLoption option, Value value) const {
  if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK) {
    throw Error(Format("libcurl refuses option {}: {}", static_cast<int>(option), curl_easy_strerror(code)));
  }
}

void HttpAttempt::SetText(CURLoption option, const std::string& text) const {
  if (!text.empty()) Set(option, text.c_str());
}

void HttpAttempt::AddHeader(const std::string& line) {
  headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
}

HttpAttempt::HttpAttempt(CURLM* multi, const HttpSettings& settings, HttpExchange& exchange, RangeProgress& range,
                         bool isRetry)
    : multi_(multi), exchange_(&exchange), range_(&range), credentials_(settings.service->Credentials()) {
  exchange.answer = {};
  SetText(CURLOPT_URL, exchange.shortcut.empty() ? exchange.url : exchange.shortcut);
  Set(CURLOPT_PROTOCOLS_STR, "http,https");
  Set(CURLOPT_FOLLOWLOCATION, settings.followsRedirects ? 1L : 0L);
  Set(CURLOPT_MAXREDIRS, 30L);
  // Under HTTP/2 all requests would share one connection, and their retries too if it stalls.
  const long version = CURL_HTTP_VERSION_1_1;  // An enumerator in older releases.
  Set(CURLOPT_HTTP_VERSION, version);
  Set(CURLOPT_FRESH_CONNECT, isRetry ? 1L : 0L);  // The idle ones may be just as dead.
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_USERAGENT, "sheaf");
  Set(CURLOPT_BUFFERSIZE, kTransferBuffer);
  Set(CURLOPT_SOCKOPTFUNCTION, &Prepare);
  Set(CURLOPT_SOCKOPTDATA, this);
  Set(CURLOPT_HEADERFUNCTION, &Hear);
  Set(CURLOPT_HEADERDATA, this);
  Set(CURLOPT_WRITEFUNCTION, &Receive);
  Set(CURLOPT_WRITEDATA, this);
  SetText(CURLOPT_CAINFO, settings.authorityFile);
  SetText(CURLOPT_CAPATH, settings.authorityFolder);
  Authenticate();
  for (const std::string& header : exchange.headers) AddHeader(header);
  AddHeader("Expect:");  // It would cost each upload a round trip.
  Set(CURLOPT_HTTPHEADER, headers_.get());

  using enum HttpExchange::Method;
  if (!range.parts.empty()) SetText(CURLOPT_RANGE, Format("{}-{}", range.NextOffset(), range.parts.back().End() - 1));
  if (exchange.method == kPut || exchange.method == kPost) Upload();
  if (exchange.method == kPost) Set(CURLOPT_CUSTOMREQUEST, "POST");
  if (exchange.method == kDelete) Set(CURLOPT_CUSTOMREQUEST, "DELETE");
  curl_multi_add_handle(multi_, easy_.get());
}

void HttpAttempt::Authenticate() {
  SetText(CURLOPT_SSLCERT, credentials_.clientCertificate);
  // As libcurl does when it follows the redirect itself.
  if (!exchange_->shortcut.empty() && ServerOf(exchange_->shortcut) != ServerOf(exchange_->url)) return;
  if (!credentials_.awsRegion.empty()) {
    SetText(CURLOPT_AWS_SIGV4, Format("aws:amz:{}:s3", credentials_.awsRegion));
    AddHeader("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  }
  if (!credentials_.sessionToken.empty()) AddHeader("x-amz-security-token: " + credentials_.sessionToken);
  SetText(CURLOPT_USERNAME, credentials_.user);
  SetText(CURLOPT_PASSWORD, credentials_.password);
  if (!credentials_.bearerToken.empty()) Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  SetText(CURLOPT_XOAUTH2_BEARER, credentials_.bearerToken);
}

void HttpAttempt::Upload() {
  curl_off_t size = 0;
  for (const ByteView piece : exchange_->body) size += static_cast<curl_off_t>(piece.size());
  Set(CURLOPT_UPLOAD, 1L);
  Set(CURLOPT_INFILESIZE_LARGE, size);
  Set(CURLOPT_UPLOAD_BUFFERSIZE, kTransferBuffer);
  Set(CURLOPT_READFUNCTION, &Send);
  Set(CURLOPT_READDATA, this);
}

bool HttpAttempt::IsConnected() const {
  sockaddr_storage peer{};
  socklen_t size = sizeof(peer);
  return getpeername(socket_, reinterpret_cast<sockaddr*>(&peer), &size) == 0;
}

double HttpAttempt::RetryAfter() const {
  curl_off_t seconds = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &seconds);
  return static_cast<double>(std::max<curl_off_t>(seconds, 0));
}

std::string HttpAttempt::Header(const char* name) const {
  curl_header* header = nullptr;
  return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
}

void HttpAttempt::ReadHeaders() {
  HttpExchange::Answer& answer = exchange_->answer;
  if (answer.status != 0) return;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &answer.status);
  const char* url = nullptr;
  curl_easy_getinfo(easy_.get(), CURLINFO_EFFECTIVE_URL, &url);
  answer.url = url == nullptr ? exchange_->url : url;
  answer.bucketRegion = Header("x-amz-bucket-region");
  const std::string range = Header("Content-Range");  // "bytes FIRST-LAST/SIZE"
  answer.version = {.size = ParseInteger(range.empty() ? Header("Content-Length") : range.substr(range.rfind('/') + 1)),
                    .entityTag = Header("ETag"),
                    .modified = Header("Last-Modified")};
  // A server that knows no ranges answers with everything, from offset 0.
  if (const std::size_t first = range.find(' ') + 1; first != 0) {
    position_ = ParseInteger(range.substr(first, range.find('-') - first)).value_or(0);
  }
}

bool HttpAttempt::Scatter(ByteView bytes) {
  auto& [parts, done, source] = *range_;
  if (!hasGained_) {
    std::pair mine(Redact(exchange_->answer.url), exchange_->answer.version);
    hasMetOtherVersion_ = source && *source != mine;
    if (hasMetOtherVersion_) return false;
    source = std::move(mine);
  }
  while (!bytes.empty() && !parts.empty()) {
    if (position_ > range_->NextOffset()) return false;
    const std::span<char> to = parts.front().to.subspan(done);
    const std::uint64_t unwanted = range_->NextOffset() - position_;
    const std::size_t count = std::min<std::uint64_t>(bytes.size(), unwanted > 0 ? unwanted : to.size());
    position_ += count;
    if (unwanted == 0) {
      std::memcpy(to.data(), bytes.data(), count);
      hasGained_ = true;
      done = count < to.size() ? done + count : 0;
      if (done == 0) parts = parts.subspan(1);
    }
    bytes.remove_prefix(count);
  }
  exchange_->answer.hasAllParts = parts.empty();
  return bytes.empty();
}

int HttpAttempt::Prepare(void* self, curl_socket_t socket, curlsocktype /*purpose*/) {
  static_cast<HttpAttempt*>(self)->socket_ = socket;
  // Megabytes that wait in the kernel for a slow link would look like silence.
  const int mostUnsent = kTransferBuffer;
  setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &mostUnsent, sizeof(mostUnsent));
  return CURL_SOCKOPT_OK;
}

std::size_t HttpAttempt::Hear(char* /*line*/, std::size_t /*one*/, std::size_t size, void* self) {
  static_cast<HttpAttempt*>(self)->silence_ = {};
  return size;
}

std::size_t HttpAttempt::Receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
  auto& attempt = *static_cast<HttpAttempt*>(self);
  HttpExchange::Answer& answer = attempt.exchange_->answer;
  attempt.silence_ = {};
  attempt.ReadHeaders();
  if (answer.IsSuccess() && !attempt.exchange_->parts.empty()) return attempt.Scatter({bytes, size}) ? size : 0;
  answer.text.append(bytes, size);
  return answer.text.size() > kLongestText ? 0 : size;
}

std::size_t HttpAttempt::Send(char* to, std::size_t one, std::size_t count, void* self) {
  auto& attempt = *static_cast<HttpAttempt*>(self);
  const std::vector<ByteView>& body = attempt.exchange_->body;
  attempt.silence_ = {};
  std::size_t filled = 0;
  while (filled < one * count && attempt.piece_ < body.size()) {
    const std::size_t copied = body[attempt.piece_].copy(to + filled, (one * count) - filled, attempt.sent_);
    filled += copied;
    attempt.sent_ += copied;
    if (attempt.sent_ < body[attempt.piece_].size()) continue;
    ++attempt.piece_;
    attempt.sent_ = 0;
  }
  return filled;
}

}  // namespace sheaf
