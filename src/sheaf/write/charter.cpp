#include "sheaf/write/charter.hpp"

#include <map>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/record.hpp"
#include "sheaf/storage/origin.hpp"
#include "sheaf/write/option_table.hpp"

namespace sheaf {
namespace {

struct Charter {
  std::uint64_t identity = 0;
  std::map<std::string, std::string> options;  ///< Those that differ from their defaults.
  std::vector<Bytes> inputs;

  explicit Charter(ByteView encoded) {
    const Bytes bytes = ExpandAttachment(encoded);
    Decoder in(bytes);
    identity = in.U64();
    inputs.resize(in.Expect(in.U64(), 8));
    for (Bytes& version : inputs) version = in.Blob();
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
  for (const auto& [name, version] : options.inputs) out.Blob(version);
  for (const settings::Option& option : ChangedOptions(options)) {
    const bool matters = option.Has(settings::kShapesPages) || option.Has(settings::kAffectsLayout) ||
                         option.key == "schemas" || option.key == "max_key_size" || option.key == "pool";
    if (matters) out.Blob(option.Flag()).Blob(option.Show());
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
  if (then.inputs.size() != now.inputs.size()) {
    throw Error(Format("the number of inputs was {}, and is now {}", then.inputs.size(), now.inputs.size()));
  }
  for (std::size_t i = 0; i < now.inputs.size(); ++i) {
    if (IsSameVersion(then.inputs[i], now.inputs[i])) continue;
    throw Error(Format("'{}' has changed, or another file was input {}", options.inputs[i].first, i + 1));
  }
}

}  // namespace sheaf
