// The part of Session that brings schemas into the file.
#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/write/budget.hpp"
#include "sheaf/write/session.hpp"

namespace sheaf {

Declaration Session::Prepare(const std::string& name, const Schema& schema) const {
  Declaration declaration{.name = name,
                          .identity = {.file = file_.head.uuid,
                                       .dataset = Checksum(name),
                                       .schemaHash = TrailingChecksum(schema.header),
                                       .rank = static_cast<std::uint32_t>(group_.Rank()),
                                       .attempt = file_.attempt,
                                       .isOfTask = file_.isTask},
                          .header = schema.header,
                          .planes = rootio::CountPlanes(schema.header),
                          .description = rootio::DescribeSchema(schema.header)};
  RequireBudgetFor(declaration.planes.size(), file_.options);
  return declaration;
}

void Session::PlaceSchema(const Declaration& declaration, const Schema& schema, ByteView charter) {
  Record record = declaration.identity;
  record.kind = RecordKind::kSchema;
  record.attachment = EncodeSchemaAttachment({.name = declaration.name, .schema = schema});
  record.notes = charter;
  Extent extent(std::move(record), {}, file_.geometry);
  Lane lane;
  Place(extent, lane);
  if (file_.options.syncInterval) MakeDurable();
  if (file_.isTask) failure_.ThrowIfSet();  // As when other tasks have other fields.
}

void Session::PlaceVariant(const Declaration& declaration, const Schema& schema) {
  const std::scoped_lock lock(declaring_);
  Declared& known = datasets_.at(declaration.name);
  if (known.schemas.contains(declaration.identity.schemaHash)) return;
  const std::array<rootio::OwnedHeader, 2> headers{{{known.united, "the dataset"}, {schema.header, "the new fields"}}};
  try {
    known.united = rootio::UniteSchemas(headers).header;
  } catch (const UsageError& error) {
    throw UsageError(Format("cannot add fields to '{}': {}", declaration.name, error.what()));
  }
  PlaceSchema(declaration, schema, {});
  known.schemas.insert(declaration.identity.schemaHash);
}

Declaration Session::Declare(const std::string& name, const std::function<Schema()>& makeSchema) {
  RequireOpen();
  return group_.SeeThrough([&] { return DeclareTogether(name, makeSchema); });
}

Declaration Session::DeclareTogether(const std::string& name, const std::function<Schema()>& makeSchema) {
  if (Meet(false)) End();  // Throws: another rank has given up, or Meet has noted the mismatch.

  Schema schema;
  Declaration declaration;
  group_.Together([&] {
    CheckPath(name);
    {
      const std::scoped_lock lock(mutex_);
      names_.Require(name, true);
    }
    schema = makeSchema();
    declaration = Prepare(name, schema);
  });
  group_.RequireEqual("the next dataset", {Format("'{}'", name)});
  const bool isUnion = file_.options.schemas == "union";
  if (!isUnion) group_.RequireEqual(Format("the schema of '{}'", name), declaration.description);

  // No rank goes on before rank 0's header is in the file. It counts for all that differ only in descriptions.
  const Bytes first = group_.OnRoot([&] {
    PlaceSchema(declaration, schema, std::exchange(file_.charter, {}));
    return isUnion ? schema.header : schema.header.substr(schema.header.size() - kChecksumSize);
  });
  const auto note = [&] {
    const std::scoped_lock lock(mutex_, declaring_);
    names_.Add(name, true);
    datasets_[name] = {.united = first, .schemas = {TrailingChecksum(first)}};
  };
  if (!isUnion) {
    note();
    declaration.identity.schemaHash = TrailingChecksum(first);
    return declaration;
  }
  group_.Together([&] {
    note();
    PlaceVariant(declaration, schema);
  });
  return declaration;
}

Declaration Session::DeclareVariant(const std::string& name, const Schema& schema) {
  RequireOpen();
  if (file_.options.schemas != "union") {
    throw UsageError(Format("'{}' can take other fields only with the option schemas set to union", name));
  }
  file_.destination->CheckThread();
  Declaration declaration = Prepare(name, schema);
  PlaceVariant(declaration, schema);
  return declaration;
}

std::uint32_t Session::NumberWriter(const std::string& dataset) {
  const std::scoped_lock lock(declaring_);
  return datasets_.at(dataset).writers++;
}

}  // namespace sheaf
