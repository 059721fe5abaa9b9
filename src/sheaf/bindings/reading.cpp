// What python/sheaf/routes.py, reading.py and byte_reading.py call. Several names travel as the words of one text,
// escaped.
#include "sheaf/base/url.hpp"
#include "sheaf/bindings/guard.hpp"
#include "sheaf/bindings/handle.hpp"
#include "sheaf/read/patterns.hpp"
#include "sheaf/read/routing.hpp"
#include "sheaf/rootio/forked_readers.hpp"
#include "sheaf/rootio/plugins.hpp"
#include "sheaf/route.hpp"

namespace sheaf::bindings {
namespace {

ReadOptions ToReadOptions(const char* const* settings, int count) {
  ReadOptions options;
  SetAll(options, settings, count);
  return options;
}

std::string ToWord(const std::string& name) { return Escape(name, "/.") + ' '; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* sheaf_enable_routes() {
  rootio::ThrowStandardErrors();
  return Guard(EnableRoutes);
}

const char* sheaf_route(const char* url, const char* const* settings, int count, const char** name) {
  rootio::ThrowStandardErrors();
  return Guard([&] { Answer(Route(url, ToReadOptions(settings, count)), name); });
}

/// Answers with each input and its name in turn.
const char* sheaf_route_all(const char* const* patterns, int patternCount, const char* const* settings, int count,
                            const char** words) {
  rootio::ThrowStandardErrors();
  return Guard([&] {
    std::string text;
    for (const RoutedInput& input : RouteAll({patterns, patterns + patternCount}, ToReadOptions(settings, count))) {
      text += ToWord(input.url) + ToWord(input.name);
    }
    Answer(text, words);
  });
}

const char* sheaf_keep_reading_after_fork(void* reader) {
  return Guard([&] { rootio::KeepReadingAfterFork(*static_cast<ROOT::RNTupleReader*>(reader)); });
}

const char* sheaf_routed_traffic(Traffic* traffic) {
  return Guard([&] { *traffic = RoutedTraffic(); });
}

const char* sheaf_match_inputs(const char* pattern, const char* const* settings, int count, const char** words) {
  return Guard([&] {
    std::string text;
    for (const std::string& url : MatchInputs(pattern, ToReadOptions(settings, count))) text += ToWord(url);
    Answer(text, words);
  });
}

/// Checks the options, and gives them in a form that means the same in any process and folder.
const char* sheaf_encode_read_options(const char* const* settings, int count, const char** encoded) {
  return Guard([&] { Answer(EncodeReadOptions(ToReadOptions(settings, count)), encoded); });
}

/// `version` is empty, or the one that an earlier call has answered. Answers with the input's name and version.
const char* sheaf_open_bytes(const char* url, const char* options, const char* version, Handle** input,
                             std::uint64_t* size, const char** words) {
  return Guard([&] {
    const auto seen = std::make_shared<SeenVersions>();
    if (*version != '\0') seen->Add(Redact(url), Unescape(version));
    const OpenedBytes opened = SharedOpener(options)->OpenFor(Reader::kOther, url, seen);
    *size = opened.source->Size();
    Answer(ToWord(opened.source->Name()) + ToWord(Escape(seen->First(), "")), words);
    *input = Own(opened);
  });
}

/// One vector read, whose parts lie in `to` one after another.
const char* sheaf_read_bytes(const Handle* input, const std::uint64_t* offsets, const std::uint64_t* sizes,
                             std::uint64_t count, void* to) {
  return Guard([&] {
    std::vector<ReadPart> parts;
    char* next = static_cast<char*>(to);
    for (std::uint64_t i = 0; i < count; next += sizes[i++]) {
      if (sizes[i] > 0) parts.push_back({.offset = offsets[i], .to = {next, sizes[i]}});
    }
    if (!parts.empty()) Owned<OpenedBytes>(input).source->ReadParts(parts);
  });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sheaf::bindings
