#include "sheaf/read/opaque_objects.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/source_file.hpp"
#include "sheaf/trees/moved_object.hpp"

namespace sheaf {

OpaqueObjects::OpaqueObjects(const TFile& file)
    : input_(static_cast<const rootio::SourceFile&>(file).Source(), {}),
      types_(input_.GetContainer().ReadStreamerInfo()) {}

StoredObject OpaqueObjects::Read(const std::string& path, std::optional<std::uint64_t> offset) {
  for (const ListedKey& listed : input_.GetContainer().Keys()) {
    if (offset) break;
    if (listed.isNewest && listed.path == path) offset = listed.key.span.offset;
  }
  const Key key = input_.GetContainer().ReadKey(offset.value());
  StoredObject object{.path = path, .className = key.className, .title = key.title, .payload = input_.CheckObject(key)};
  const std::size_t headerSize = MakeKey(key.className, LeafName(path), key.title).headerSize;
  try {
    object.payload = trees::MoveObject(key, std::move(object.payload), headerSize, input_.GetClasses());
  } catch (const Error& error) {
    throw Error(Format("its class {} cannot be read without a dictionary: {}", key.className, error.what()));
  }
  object.types = std::exchange(types_, {});
  return object;
}

}  // namespace sheaf
