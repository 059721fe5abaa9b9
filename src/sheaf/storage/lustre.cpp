#include "sheaf/storage/lustre.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/storage/attribute.hpp"
#include "sheaf/storage/lustre_layout.hpp"
#include "sheaf/storage/lustre_targets.hpp"
#include "sheaf/storage/striping.hpp"

namespace sheaf::lustre {
namespace {

constexpr unsigned long kSetStripe = _IOW('f', 154, long);  // LL_IOC_LOV_SETSTRIPE
constexpr std::uint64_t kStripeStep = 64 * kKiB;            // LOV_MIN_STRIPE_SIZE

void CheckSize(const char* option, std::optional<std::uint64_t> size) {
  if (size && (*size == 0 || *size % kStripeStep != 0 || *size >= 4 * kGiB)) {
    throw UsageError(
        Format("option {}: Lustre needs a multiple of 64 KiB below 4 GiB, not {}", option, FormatSize(*size)));
  }
}

std::vector<Mirror> MirrorsOf(const std::optional<Bytes>& attribute, const std::string& path) {
  try {
    return attribute ? DecodeMirrors(*attribute) : std::vector<Mirror>();
  } catch (const Error& error) {
    throw Error(Format("cannot understand the Lustre layout of '{}': {}", path, error.what()));
  }
}

bool EndsOnAStripe(const LayoutComponent& range) {
  return range.end.value_or(0) % range.striping.size.value_or(kStripeStep) == 0;
}

/// A count or components replace the mirror's ranges, and take from its last one what they leave open.
void Reshape(Mirror& mirror, const Striping& asked) {
  std::vector<LayoutComponent> ranges = ComponentsOf(asked);
  if (asked.count) ranges.push_back({.striping = asked});
  if (ranges.empty()) return;
  Part inherited;
  for (const Part& part : mirror) {
    if (part.HasStripes()) inherited = part;
  }
  mirror.clear();
  for (const LayoutComponent& range : ranges) {
    Part& part = mirror.emplace_back(inherited);
    part.range = range;
    Striping& striping = part.range.striping;
    if (striping.pool.empty()) striping.pool = inherited.range.striping.pool;
    if (striping.size) continue;
    striping.size = inherited.range.striping.size;
    if (!EndsOnAStripe(part.range)) striping.size.reset();  // Lustre then picks one that fits.
  }
}

void Adjust(Mirror& mirror, const Striping& asked) {
  Reshape(mirror, asked);
  for (Part& part : mirror) {
    Striping& striping = part.range.striping;
    if (!asked.pool.empty() && striping.count != 0) striping.pool = asked.pool;
    if (!part.HasStripes() || !asked.size || !asked.components.empty()) continue;
    striping.size = asked.size;
    if (!EndsOnAStripe(part.range)) {
      throw UsageError(
          Format("option stripe-size: the folder's progressive layout has a component that ends at {}, "
                 "which is no multiple of {}; add --stripe-count or --components",
                 FormatSize(part.range.end.value_or(0)), FormatSize(*asked.size)));
    }
  }
}

void RequirePool(const std::string& pool, const Targets& targets) {
  if (pool.empty() || !targets.Lacks(pool)) return;
  std::vector<std::string> usable;
  for (const auto& [name, count] : targets.pools) {
    if (count > 0) usable.push_back(name);
  }
  throw Error(Format("option pool: Lustre has {} pool '{}'; {}",
                     targets.pools.contains(pool) ? "no target in the" : "no", pool,
                     usable.empty() ? "its client lists none to choose from" : "choose from " + ListNames(usable)));
}

/// A later component gets its stripes only when the file reaches it. Until then Lustre reports any count as granted.
void RequireTargets(const Mirror& mirror, const Targets& targets) {
  for (const Part& part : mirror) {
    const Striping& striping = part.range.striping;
    const bool isInPool = !targets.Lacks(striping.pool);
    const auto most = isInPool ? std::optional(targets.pools.at(striping.pool)) : targets.count;
    if (striping.overstripe || !most || std::cmp_less_equal(striping.count.value_or(0), *most)) continue;
    throw Error(
        Format("option components: {} stripes need as many targets, and {} has {}; ask for fewer, or add "
               "--overstripe",
               striping.count.value_or(0), isInPool ? Format("the pool '{}'", striping.pool) : "Lustre", *most));
  }
}

/// A folder keeps the name of a pool that has since been emptied or destroyed.
void ForgetLostPools(std::vector<LayoutComponent>& ranges, const std::filesystem::path& folder) {
  if (std::ranges::all_of(ranges, [](const LayoutComponent& range) { return range.striping.pool.empty(); })) return;
  const Targets targets = ListTargets(folder);
  for (LayoutComponent& range : ranges) {
    if (targets.listsPools && targets.Lacks(range.striping.pool)) range.striping.pool.clear();
  }
}

void Request(const Descriptor& file, const std::vector<Mirror>& mirrors) {
  Bytes request = EncodeRequest(mirrors);
  if (ioctl(file.Get(), kSetStripe, request.data()) == 0) return;
  const int code = errno;
  throw Error(SystemError(Format("Lustre refuses the stripes of '{}'", file.Path()), code).what());
}

}  // namespace

void Check(const Striping& striping) {
  if (striping.objectSize) throw UsageError("option object-size is for CephFS, and the output is on Lustre");
  CheckSize("stripe-size", striping.size);
  for (const LayoutComponent& range : ComponentsOf(striping)) {
    CheckSize("components", range.striping.size);
    if (!EndsOnAStripe(range)) {
      throw UsageError(Format("option components: Lustre needs the end {} to be a multiple of {}",
                              FormatSize(range.end.value_or(0)),
                              FormatSize(range.striping.size.value_or(kStripeStep))));
    }
  }
  if (striping.pool.size() > kLongestPoolName) {
    throw UsageError(
        Format("option pool: '{}' is longer than Lustre's 15 letters; give the name without the "
               "file system's",
               striping.pool));
  }
}

void SetStriping(const Descriptor& file, const Striping& striping) {
  const std::filesystem::path folder = FolderOf(file.Path());
  const Targets targets = striping.pool.empty() && striping.components.empty() ? Targets() : ListTargets(folder);
  RequirePool(striping.pool, targets);
  std::vector<Mirror> mirrors = MirrorsOf(ReadFolderAttribute(folder, kLayoutAttribute), folder);
  if (mirrors.empty()) mirrors.push_back({Part()});
  for (Mirror& mirror : mirrors) {
    Adjust(mirror, striping);
    if (!striping.components.empty()) RequireTargets(mirror, targets);
  }
  Request(file, mirrors);
}

void CopyStriping(const Descriptor& file, const Descriptor& model) {
  const std::vector<Mirror> mirrors = MirrorsOf(ReadAttribute(model, kLayoutAttribute), model.Path());
  if (!mirrors.empty()) Request(file, mirrors);
}

void ReadStriping(const Descriptor& file, Layout& layout) {
  const std::vector<Mirror> mirrors = MirrorsOf(ReadAttribute(file, kLayoutAttribute), file.Path());
  if (mirrors.empty()) return;
  layout.mirrors = mirrors.size();
  std::vector<LayoutComponent>& components = layout.components;
  for (const Part& part : mirrors.front()) {
    if (!part.IsExtension() || components.empty()) components.push_back(part.range);
    components.back().end = part.range.end;
  }
  ForgetLostPools(components, FolderOf(file.Path()));
  layout.striping = components.back().striping;
  if (mirrors.size() == 1 && mirrors.front().size() == 1 && !components.back().end) components.clear();
}

}  // namespace sheaf::lustre
