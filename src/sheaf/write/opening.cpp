#include "sheaf/write/opening.hpp"

#include <algorithm>
#include <format>

#include "sheaf/placement/registry.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/storage/file_system.hpp"
#include "sheaf/write/publish.hpp"

namespace sheaf {
namespace {

std::vector<std::string> DescribeRequest(const std::string& path, const WriteOptions& options) {
  std::vector<std::string> lines{std::format("ROOT {}", rootio::RootVersion()), std::format("output '{}'", path)};
  for (const auto& setting : options.List()) {
    const auto show = [](const auto& value) -> std::string {
      if constexpr (std::is_same_v<decltype(value), const std::monostate&>) {
        return "unset";
      } else {
        return std::format("{}", value);
      }
    };
    lines.push_back(std::format("{} = {}", setting.key, std::visit(show, setting.value)));
  }
  return lines;
}

void CheckDirectIo(const WriteOptions& options, std::uint64_t block) {
  for (const auto& [name, size] :
       {std::pair{"alignment", options.alignment.value_or(block)}, {"buffer-size", options.bufferSize}}) {
    if (size % block != 0) {
      throw UsageError(std::format("option {}: Direct I/O needs a multiple of {}, not {}", name, block, size));
    }
  }
}

/// What rank 0 decides and tells the others.
struct Decision {
  OutputFile::Address address;
  Layout layout;
  std::uint64_t alignment = 0;
  std::uint64_t block = 0;  ///< The unit of Direct I/O, or 1.
  Uuid uuid{};

  Bytes Encode() const {
    Encoder out;
    out.Blob(address.path).U8(address.isDevice ? 1 : 0).Blob(EncodeLayout(layout)).U64(alignment).U64(block);
    return out.Raw({uuid.data(), uuid.size()}).Take();
  }

  static Decision Decode(ByteView bytes) {
    Decoder in(bytes);
    Decision decision{.address = {.path = std::string(in.Blob()), .isDevice = in.U8() != 0},
                      .layout = DecodeLayout(in.Blob()),
                      .alignment = in.U64(),
                      .block = in.U64()};
    std::ranges::copy(in.Raw(decision.uuid.size()), decision.uuid.begin());
    return decision;
  }
};

/// Opens rank 0's file, and makes sure that it is the same one, not another under the same name.
std::unique_ptr<OutputFile> Join(const Decision& decision, const OutputSettings& settings) {
  const std::string advice = "the output must be on a file system that all ranks share";
  std::unique_ptr<OutputFile> output;
  try {
    output = std::make_unique<OutputFile>(decision.address, settings);
  } catch (const SystemError& error) {
    throw Error(std::format("{}; {}", error.what(), advice));
  }
  const ByteView uuid(decision.uuid.data(), decision.uuid.size());
  if (!output->IsDevice() && output->ReadStart(kFirstKeyOffset).find(uuid) == Bytes::npos) {
    throw Error(std::format("'{}' is not the file that rank 0 created; {}", decision.address.path, advice));
  }
  if (decision.block % output->IoAlignment() != 0) {
    throw Error(std::format("Direct I/O needs blocks of {} bytes here and of {} on rank 0", output->IoAlignment(),
                            decision.block));
  }
  return output;
}

void Open(const Group& group, const std::string& path, Opening& opening, Failure& failure) {
  WriteOptions& options = opening.options;
  const OutputSettings settings{.directIo = options.directIo,
                                .preallocate = options.preallocate,
                                .striping = options.striping,
                                .warn = options.onWarning};
  const Decision decision = Decision::Decode(group.OnRoot([&] {
    const OutputFile& output = *(opening.output = std::make_unique<OutputFile>(path, settings));
    CheckDirectIo(options, output.IoAlignment());
    return Decision{.address = output.GetAddress(),
                    .layout = output.GetLayout(),
                    .alignment = options.alignment ? *options.alignment
                                                   : RoundUp(AutoAlignment(output.GetDescriptor(), output.GetLayout()),
                                                             output.IoAlignment()),
                    .block = output.IoAlignment(),
                    .uuid = RandomUuid()}
        .Encode();
  }));
  options.alignment = decision.alignment;
  options.preallocate = options.preallocate && !decision.address.isDevice;
  if (decision.address.isDevice) options.syncInterval.reset();

  const StrategyKind& kind = *std::ranges::find(kStrategies, options.strategy, &StrategyKind::name);
  const std::uint64_t block = std::max(decision.block, 4 * kKiB);
  const Span counterBlock{.offset = block, .length = block};
  opening.layout = decision.layout;
  opening.geometry = {.alignment = decision.alignment,
                      .maxKeySize = options.maxKeySize,
                      .lead = kind.writesKeyApart ? RoundUp(kBlobKeySize, decision.block) : kBlobKeySize};
  Head& head = opening.head;
  head.name = StoredFileName(path);
  head.uuid = decision.uuid;
  head.compression = options.compression;
  head.length = RoundUp(kind.needsCounterBlock ? counterBlock.End() : EncodeHead(head).size(), decision.alignment);

  group.Together([&] {
    if (!group.IsRoot()) return;
    WriteHead(*opening.output, head, head.length);
    if (options.syncInterval) SyncFolder(FolderOf(decision.address.path));
    if (options.syncInterval || group.Nodes() > 1) opening.output->Sync();  // NFS shows other nodes nothing before.
  });
  group.Together([&] {
    if (!group.IsRoot()) opening.output = Join(decision, settings);
  });
  opening.strategy = kind.make({.group = group,
                                .output = opening.output.get(),
                                .failure = &failure,
                                .geometry = opening.geometry,
                                .uuid = head.uuid,
                                .firstOffset = head.length,
                                .counterBlock = counterBlock,
                                .bufferSize = options.bufferSize,
                                .syncsEachExtent = options.syncInterval == 0.0,
                                .writesUnderLock = options.localLock != "none",
                                .lockDir = options.lockDir});
}

}  // namespace

Opening OpenTogether(Group& group, const std::string& path, WriteOptions options, Failure& failure) {
  rootio::Initialize();
  if (options.strategy == "auto") {
    options.strategy = group.UsesMpi() && options.localLock == "none" ? "send-metadata" : "local";
  }
  if (!options.onWarning) options.onWarning = PrintWarning;
  group.Together([&] { options.Check(); });
  group.RequireEqual("what to write", DescribeRequest(path, options));
  group.SetMaxMessageSize(options.maxMessageSize);

  Opening opening;
  opening.options = std::move(options);
  try {
    Open(group, path, opening, failure);
  } catch (const Error&) {
    if (opening.output) opening.output->GiveUp(false);
    throw;
  }
  return opening;
}

}  // namespace sheaf
