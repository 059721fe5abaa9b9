#include "sheaf/recover.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/storage/claim.hpp"
#include "sheaf/storage/input_file.hpp"
#include "sheaf/tools/copy_recovery.hpp"
#include "sheaf/tools/in_place_recovery.hpp"
#include "sheaf/tools/store_recovery.hpp"

namespace sheaf {
namespace {

void CheckRecoveryRequest(const std::string& input, const std::string& output, const RecoverOptions& options) {
  if (options.threads < 1) throw UsageError("recovery needs at least one thread");
  if (output.empty() && !IsStoreUrl(input)) throw UsageError("name the file to make, with --output");
  if (!IsLocal(input)) return;
  OpenInput(input);  // Says best what is wrong with a name.
  std::error_code ignored;
  if (!options.inPlace && (std::filesystem::equivalent(input, output, ignored) ||
                           std::filesystem::equivalent(input, output + ".recovering", ignored))) {
    throw UsageError(Format("the output '{}' is also the input; name another, or recover in place", output));
  }
}

void WarnOfCopy(const std::string& input, const RecoverOptions& options) {
  if (!options.inPlace) return;
  options.onWarning(Format("'{}' cannot become the output where it is, so it is copied", Redact(input)));
}

/// Collective.
Recovery RecoverFromStore(const Group& group, const std::string& input, const std::string& output,
                          const RecoverOptions& options) {
  StoreRemains remains(group, input, options.replace, options.onWarning);
  const bool isInPlace = !group.OnRoot([&] { return output.empty() || remains.IsFor(output) ? "yes" : ""; }).empty();
  const auto recover = [&](const Group& workers) {
    remains.Choose(workers);
    if (isInPlace) return remains.FinishInPlace(options.threads);
    WarnOfCopy(input, options);
    Recovery recovery = RecoverByCopy({.source = remains.AsFile(), .threads = options.threads}, "", output,
                                      options.replace, options.onWarning);
    recovery.damagedClusters += remains.LostRecords();
    return recovery;
  };
  if (isInPlace && remains.IsSeenByAll()) return recover(group);
  Recovery recovery;
  group.Together([&] {
    if (group.IsRoot()) recovery = recover(Group());
  });
  return recovery;
}

/// Collective.
Recovery RecoverFromFile(const Group& group, const std::string& input, const std::string& output,
                         const RecoverOptions& options) {
  const bool isLocal = IsLocal(input);
  if (isLocal) {
    group.Together([&] {
      if (group.IsRoot()) RequireNotLive(input);
    });
  }
  if (isLocal && options.inPlace) {
    if (auto recovery = RecoverInPlace(group, options.threads, input, output, options.onWarning)) return *recovery;
  }
  const auto open = [&]() -> std::shared_ptr<const ByteSource> {
    if (isLocal) return OpenInput(input);
    return OpenOrigin(input);
  };
  std::shared_ptr<const ByteSource> source;
  group.Together([&] {
    if (!group.IsRoot()) return;
    source = open();
    if (!isLocal) WarnOfCopy(input, options);
  });
  return RecoverByCopy(ShareInput(group, options.threads, source, open), isLocal ? input : "", output, options.replace,
                       options.onWarning);
}

/// Collective.
Recovery RecoverTogether(const Group& group, const std::string& input, const std::string& output,
                         RecoverOptions options) {
  if (!options.onWarning) options.onWarning = PrintWarning;
  group.RequireEqual("what to recover",
                     {Format("input '{}'", Redact(input)), Format("output '{}'", Redact(output)),
                      Format("in place = {}", options.inPlace), Format("threads = {}", options.threads)});
  group.Together([&] {
    if (group.IsRoot()) CheckRecoveryRequest(input, output, options);
  });
  try {
    return (IsStoreUrl(input) ? RecoverFromStore : RecoverFromFile)(group, input, output, options);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    if (!group.HasAgreedOn(error)) throw;
    throw Agreed<Error>(Format("cannot recover '{}': {}", IsLocal(input) ? input : Redact(input), Describe(error)));
  }
}

}  // namespace

Recovery Recover(const std::string& input, const std::string& output, const RecoverOptions& options) {
  return RecoverTogether(Group(), input, output, options);
}

Recovery Recover(MPI_Comm comm, const std::string& input, const std::string& output, const RecoverOptions& options) {
  return WithGroup(comm, [&](const Group& group) { return RecoverTogether(group, input, output, options); });
}

}  // namespace sheaf
