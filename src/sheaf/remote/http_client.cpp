#include "sheaf/remote/http_client.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <list>

#include "sheaf/base/format.hpp"
#include "sheaf/base/stop.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/remote/http_attempt.hpp"

namespace sheaf {
namespace {

/// Those that wait for their next try count too, so a server in trouble gets no more requests than one that is well.
constexpr std::size_t kMostInFlight = 16;

bool MayPass(long status) {
  constexpr std::array<long, 6> kStatuses{408, 429, 500, 502, 503, 504};
  return std::ranges::count(kStatuses, status) > 0;
}

bool IsUnreached(CURLcode code) {
  return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY;
}

bool MayPass(CURLcode code) {
  constexpr std::array kCodes{CURLE_OPERATION_TIMEDOUT, CURLE_SEND_ERROR,        CURLE_RECV_ERROR,
                              CURLE_GOT_NOTHING,        CURLE_PARTIAL_FILE,      CURLE_SEND_FAIL_REWIND,
                              CURLE_HTTP2_STREAM,       CURLE_SSL_CONNECT_ERROR, CURLE_HTTP2,
                              CURLE_WEIRD_SERVER_REPLY};
  return IsUnreached(code) || std::ranges::count(kCodes, code) > 0;
}

void* NewMulti() {
  static const CURLcode status = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = status == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw Error("libcurl cannot start");
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, static_cast<long>(kMostInFlight));
  return multi;
}

/// An exchange from its first try to its last.
class Errand {
 public:
  enum class State : std::uint8_t { kOpen, kAnswered, kGivenUp };

  Errand(CURLM* multi, const HttpSettings& settings, HttpExchange& exchange)
      : multi_(multi),
        settings_(&settings),
        exchange_(&exchange),
        server_(ServerOf(exchange.url)),
        retry_(settings.patience, server_),
        range_{.parts = exchange.parts} {}

  State GetState() const { return state_; }
  HttpExchange& Exchange() const { return *exchange_; }
  bool Is(const CURL* easy) const { return attempt_ && attempt_->Is(easy); }

  void StartIfDue() {
    if (attempt_) return;
    if (pause_ > 0 && IsStopRequested()) throw IoError(retry_.Explain(fault_));
    if (SecondsUntilDue() <= 0) attempt_.emplace(multi_, *settings_, *exchange_, range_, pause_ > 0);
  }

  void EndIfSilent() {
    if (!attempt_) return;
    if (IsStopRequested() && attempt_->SilentSeconds() >= kStopPatienceSeconds) {
      throw IoError(Format("{}, without waiting for '{}'", DescribeStop(), Redact(exchange_->url)));
    }
    if (SecondsUntilDue() <= 0) End(CURLE_OPERATION_TIMEDOUT);
  }

  /// Until one of the two calls above has something to do.
  double SecondsUntilDue() const {
    return attempt_ ? settings_->patience.Timeout() - attempt_->SilentSeconds() : pause_ - paused_.Seconds();
  }

  /// Takes the result of the try.
  void End(CURLcode code) {
    attempt_->Finish();
    if (exchange_->answer.hasAllParts) code = CURLE_OK;
    if (exchange_->answer.status != 0) {
      NoteReached(server_);
    } else if (code == CURLE_OPERATION_TIMEDOUT ? attempt_->IsConnected() : !IsUnreached(code)) {
      NoteConnected(server_);
    }
    pause_ = 0;
    Decide(code);
    attempt_.reset();
  }

 private:
  void Decide(CURLcode code) {
    using enum HttpService::Verdict;
    const HttpExchange::Answer& answer = exchange_->answer;
    const bool isShort = code == CURLE_OK && answer.status == 206 && !range_.parts.empty() &&
                         range_.NextOffset() < answer.version.size.value_or(range_.NextOffset() + 1);
    if (attempt_->HasMetOtherVersion()) {
      range_ = {.parts = exchange_->parts};
      hasBegunAnew_ = true;
      Repeat(Format("'{}' keeps changing", Redact(exchange_->url)), false);
      return;
    }
    // What replicas that take turns send is thrown away again, and must not keep the tries going.
    if (attempt_->HasGained() && !hasBegunAnew_) {
      retry_.NoteProgress();
      failures_ = 0;
    }
    if (isShort && attempt_->HasGained()) return;

    const bool isServed = code == CURLE_OK && !isShort && (answer.IsSuccess() || answer.status == 416);
    if (!isServed && !std::exchange(exchange_->shortcut, {}).empty()) return;
    const HttpService::Verdict verdict = settings_->service->Judge(attempt_->Credentials(), answer);
    if (verdict == kRenewed && !std::exchange(hasRenewed_, true)) return;
    if (code != CURLE_OK || isShort) {
      const std::string fault = Format("no answer from '{}': {}", Redact(exchange_->url), Reason(code));
      if (!isShort && !MayPass(code) && verdict == kAsUsual) throw IoError(fault);
      Repeat(fault, false);
      return;
    }
    if (verdict != kAsUsual || MayPass(answer.status)) {
      Repeat(Format("'{}' answers {}", Redact(exchange_->url), answer.status), true);
      return;
    }
    if (!attempt_->HasGained() || hasBegunAnew_) retry_.NoteProgress();
    state_ = State::kAnswered;
  }

  std::string Reason(CURLcode code) const {
    if (code == CURLE_OK) return "it sends other bytes than were asked for";
    if (code == CURLE_OPERATION_TIMEDOUT) return Format("it was silent for {:.0f} s", settings_->patience.Timeout());
    return curl_easy_strerror(code);
  }

  void Repeat(std::string fault, bool isAnswer) {
    fault_ = std::move(fault);
    const auto pause =
        ++failures_ < settings_->mostAttempts ? retry_.Next(fault_, attempt_->RetryAfter()) : std::nullopt;
    if (!pause && (!isAnswer || IsStopRequested())) throw IoError(retry_.Explain(fault_));
    if (!pause) state_ = State::kGivenUp;
    pause_ = pause.value_or(0);
    paused_ = {};
  }

  CURLM* multi_;
  const HttpSettings* settings_;
  HttpExchange* exchange_;
  std::string server_;
  Retry retry_;
  RangeProgress range_;
  std::optional<HttpAttempt> attempt_;
  State state_ = State::kOpen;
  std::string fault_;
  std::uint64_t failures_ = 0;
  double pause_ = 0;
  Stopwatch paused_;
  bool hasBegunAnew_ = false;
  bool hasRenewed_ = false;
};

/// Moves the bytes that can move, and ends the tries that are over.
void Perform(CURLM* multi, std::list<Errand>& errands) {
  for (Errand& errand : errands) errand.StartIfDue();
  int count = 0;
  if (const CURLMcode code = curl_multi_perform(multi, &count); code != CURLM_OK) {
    throw Error(Format("libcurl failed: {}", curl_multi_strerror(code)));
  }
  while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
    const auto hasSent = [&](const Errand& errand) { return errand.Is(message->easy_handle); };
    std::ranges::find_if(errands, hasSent)->End(message->data.result);
  }
  for (Errand& errand : errands) errand.EndIfSilent();
}

}  // namespace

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
  std::list<Errand> errands;
  while (!exchanges.empty() || !errands.empty()) {
    for (; !exchanges.empty() && errands.size() < kMostInFlight; exchanges = exchanges.subspan(1)) {
      errands.emplace_back(multi_, settings_, exchanges.front());
    }
    Perform(multi_, errands);
    const auto isAnswered = [](const Errand& errand) { return errand.GetState() == Errand::State::kAnswered; };
    const bool hasRoom = errands.remove_if(isAnswered) > 0;
    if (const auto lost = std::ranges::find(errands, Errand::State::kGivenUp, &Errand::GetState);
        lost != errands.end()) {
      const HttpExchange::Answer answer = lost->Exchange().answer;
      for (const Errand& errand : errands) errand.Exchange().answer = answer;
      for (HttpExchange& exchange : exchanges) exchange.answer = answer;
      return;
    }
    if (hasRoom) continue;
    double seconds = 0.25;  // So that a request to stop is noticed.
    for (const Errand& errand : errands) seconds = std::clamp(errand.SecondsUntilDue(), 0.0, seconds);
    curl_multi_poll(multi_, nullptr, 0, static_cast<int>(std::ceil(1000 * seconds)), nullptr);
  }
}

}  // namespace sheaf
