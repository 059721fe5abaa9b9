// The part of SourceBackend that says which fields its copy has.
#include <algorithm>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/merge/field_match.hpp"
#include "sheaf/read/source_backend.hpp"

namespace sheaf {
namespace {

using FieldNames = std::map<std::string, std::string>;

/// Mends what names a top-level field: the source of a projection, and the counter in a title like "pt[n]/F".
void FollowNames(rootio::FieldTree& field, const FieldNames& names) {
  const std::string source = field.source.substr(0, field.source.find('.'));
  if (const auto name = names.find(source); name != names.end()) {
    field.source = name->second.empty() ? "" : name->second + field.source.substr(source.size());
  }
  std::string& title = field.description;
  if (const std::size_t open = title.find('['); open < title.find(' ')) {
    const std::size_t length = title.find(']', open) - open - 1;
    const auto name = names.find(title.substr(open + 1, length));
    if (name != names.end() && !name->second.empty()) title.replace(open + 1, length, name->second);
  }
  for (rootio::FieldTree& child : field.children) FollowNames(child, names);
}

void RenameFields(rootio::FieldTree& top, const FieldNames& names) {
  std::set<std::string> taken;
  for (rootio::FieldTree& field : top.children) {
    if (names.contains(field.name)) field.name = names.at(field.name);
    if (!field.name.empty() && !taken.insert(field.name).second) {
      throw Error(Format("two columns would be named '{}'; drop or rename one of them", field.name));
    }
    FollowNames(field, names);
  }
  std::erase_if(top.children, [](const rootio::FieldTree& field) { return field.name.empty(); });
}

void AddWeight(rootio::FieldTree& top, double weight, bool isCompressed) {
  if (std::ranges::count(top.children, kWeightField, &rootio::FieldTree::name) > 0) {
    if (weight == 1) return;
    throw Error(Format("its weight of {} needs the name of its column '{}'; rename that", weight, kWeightField));
  }
  rootio::FieldTree& field = top.children.emplace_back();
  field.name = kWeightField;
  field.description = "The weight of the TTree that the entry came from";
  field.type = "double";
  field.structure = rootio::FieldTree::Structure::kPlain;
  field.constant = weight;
  field.representations = {{{.encoding = merge::FullEncoding(field, {}).WithSplit(isCompressed)}}};
}

bool HasSplitColumn(const rootio::FieldTree& field) {
  const auto isSplit = [](const rootio::Representation& columns) { return columns.front().encoding.isSplit; };
  return std::ranges::any_of(field.representations, isSplit) || std::ranges::any_of(field.children, HasSplitColumn);
}

/// A field with several representations keeps them.
void UseUsualEncodings(rootio::FieldTree& field, bool isCompressed) {
  for (rootio::FieldTree& child : field.children) UseUsualEncodings(child, isCompressed);
  if (field.representations.size() != 1) return;
  for (auto& [encoding, id] : field.representations.front()) {
    if (encoding.kind == rootio::Encoding::Kind::kOffsets) encoding = merge::FullEncoding(field, encoding);
    encoding = encoding.WithSplit(isCompressed);
  }
}

}  // namespace

rootio::FieldTree SourceBackend::ShapeFields(ByteView header, std::uint32_t compression) const {
  return name_.Explain([&] {
    rootio::FieldTree top = rootio::DecodeFieldTree(header);
    FieldNames names = IsTree() ? FieldNames() : reshaping_.names;
    for (std::size_t i = 0; IsTree() && i < Columns().size(); ++i) {
      const auto name = reshaping_.names.find(Columns()[i]);
      if (name != reshaping_.names.end() && name->second != top.children.at(i).name) {
        names[top.children.at(i).name] = name->second;
      }
    }
    if (!names.empty()) RenameFields(top, names);
    const double weight = IsTree() ? GetOutline().weight : 1;
    if (reshaping_.hasWeight.value_or(weight != 1)) AddWeight(top, weight, compression != 0);
    if (!reshaping_.fields.empty()) merge::KeepShared(top, rootio::DecodeFieldTree(reshaping_.fields));
    return top;
  });
}

Schema SourceBackend::MakeCopySchema(const std::string& name, const rootio::FillSettings& settings) const {
  Schema schema = MakeSchema(name, settings);
  rootio::FieldTree top = ShapeFields(schema.header, settings.compression);
  const bool isCompressed = settings.compression != 0;
  if (!reshaping_.fields.empty()) {
    const rootio::FieldTree own = std::exchange(top, rootio::DecodeFieldTree(reshaping_.fields));
    merge::KeepShared(top, own);
    top.name = name;
  } else if (reshaping_.hasUsualEncodings || (isCompressed && !HasSplitColumn(top) && name_.Explain([&] {
               return StoredCompression();
             }) != settings.compression)) {
    // Its pages must be compressed anew anyway, and split ones shrink more.
    UseUsualEncodings(top, isCompressed);
  }
  merge::SettleCardinalities(top, isCompressed);
  schema.header = name_.Explain([&] { return rootio::EncodeFieldTree(top); });
  return schema;
}

}  // namespace sheaf
