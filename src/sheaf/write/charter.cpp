#include "sheaf/write/charter.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/record.hpp"
#include "sheaf/storage/origin.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf {
namespace {

/// Further inputs share a version with their neighbours, or these would outweigh the entries of small inputs.
constexpr std::size_t kMostVersions = 8;

/// A version that changes with either. Its parts are those of MakeVersion.
Bytes JoinVersions(ByteView one, ByteView other) {
  const auto both = [&](std::size_t start, std::size_t size) {
    return Bytes(one.substr(start, size)).append(other.substr(start, size));
  };
  return MakeVersion(0, both(0, 8), both(8, 4), both(12, 4));
}

/// The inputs that a version stands for.
auto InputsOfVersion(const WriteOptions& options, std::size_t index) {
  const auto start = [count = options.inputs.size()](std::size_t of) {
    return count * of / std::min(count, kMostVersions);
  };
  return std::span(options.inputs).subspan(start(index), start(index + 1) - start(index));
}

struct Charter {
  std::uint64_t identity = 0;
  std::uint64_t count = 0;
  std::map<std::string, std::string> options;  ///< Those that differ from their defaults.
  std::vector<Bytes> versions;

  explicit Charter(ByteView encoded) {
    const Bytes bytes = ExpandAttachment(encoded);
    Decoder in(bytes);
    identity = in.U64();
    count = in.U64();
    versions.resize(std::min(count, kMostVersions));
    for (Bytes& version : versions) version = in.Blob();
    while (!in.AtEnd()) {
      const std::string flag(in.Blob());
      options[flag] = in.Blob();
    }
  }

  std::string Option(const std::string& flag) const {
    return options.contains(flag) ? options.at(flag) : "the default";
  }
};

}  // namespace

Bytes MakeCharter(const WriteOptions& options) {
  if (options.inputs.empty()) return {};
  Encoder out;
  out.U64(Checksum(options.identity)).U64(options.inputs.size());
  for (std::size_t i = 0; i < std::min(options.inputs.size(), kMostVersions); ++i) {
    Bytes joined;
    for (const auto& [name, version] : InputsOfVersion(options, i))
      joined = joined.empty() ? version : JoinVersions(joined, version);
    out.Blob(joined);
  }
  for (const settings::Option& option : ChangedOptions(options)) {
    const bool matters = option.Has(settings::kShapesPages) || option.Has(settings::kAffectsLayout) ||
                         option.key == "schemas" || option.key == "max_key_size" || option.key == "pool";
    // A small copy does without padding, but not with Direct I/O, which may change.
    const bool isUnpadded = option.key == "alignment" && options.alignment == 1;
    if (matters && !isUnpadded) out.Blob(option.Flag()).Blob(option.Show());
  }
  return CompressAttachment(out.View());
}

void RequireSameJob(ByteView stored, ByteView ours, const WriteOptions& options) {
  if (stored.empty()) throw Error("it does not say which job wrote it");
  const Charter then(stored);
  const Charter now(ours);
  if (then.identity != now.identity) throw Error("it was begun by another command, or with other datasets or columns");
  for (const Charter* charter : {&then, &now}) {
    for (const auto& [flag, value] : charter->options) {
      if (then.Option(flag) == now.Option(flag)) continue;
      throw Error(Format("the option {} was {}, and is now {}", flag, then.Option(flag), now.Option(flag)));
    }
  }
  if (then.count != now.count) throw Error(Format("the number of inputs was {}, and is now {}", then.count, now.count));
  for (std::size_t i = 0; i < now.versions.size(); ++i) {
    if (IsSameVersion(then.versions[i], now.versions[i])) continue;
    const auto inputs = InputsOfVersion(options, i);
    if (inputs.size() > 1) {
      throw Error(Format("one of the inputs from '{}' to '{}' has changed", inputs.front().first, inputs.back().first));
    }
    throw Error(Format("'{}' has changed, or another file was input {}", inputs.front().first,
                       inputs.data() - options.inputs.data() + 1));
  }
}

}  // namespace sheaf
