#include "sheaf/tools/url_recovery.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/read/opener.hpp"
#include "sheaf/tools/store_recovery.hpp"

namespace sheaf {

Recovery RecoverAtUrl(const std::string& input, const std::string& output, const RecoverOptions& options) {
  const Warn warn = options.onWarning ? options.onWarning : PrintWarning;
  const auto copy = [&](const std::shared_ptr<const ByteSource>& source) {
    if (options.inPlace) warn(Format("'{}' cannot become the output where it is, so it is copied", Redact(input)));
    return RecoverByCopy(source, "", output, options.replace, warn);
  };
  try {
    if (!IsStoreUrl(input)) return copy(OpenOrigin(input));
    StoreRemains remains(input, options.replace, warn);
    if (output.empty() || remains.IsFor(output)) return remains.FinishInPlace();
    Recovery recovery = copy(remains.AsFile());
    recovery.damagedClusters += remains.LostRecords();
    return recovery;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Format("cannot recover '{}': {}", Redact(input), Describe(error)));
  }
}

}  // namespace sheaf
