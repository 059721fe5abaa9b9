#include "workloads/generate/generate.hpp"

#include "workloads/common/event_feed.hpp"

namespace sheaf::workloads {
namespace {

class StandInFeed final : public EventFeed {
 public:
  StandInFeed(std::unique_ptr<StandIn> events, std::uint64_t seed) : events_(std::move(events)), seed_(seed) {}

  std::unique_ptr<ROOT::RNTupleModel> MakeModel() const override {
    auto model = ROOT::RNTupleModel::CreateBare();
    for (const StandIn::Column& column : events_->Columns()) {
      const auto add = [&]<typename T>(T* /*values*/) {
        if (column.collection.size == nullptr) {
          model->AddField(std::make_unique<ROOT::RField<T>>(column.name));
        } else {
          model->AddField(std::make_unique<ROOT::RField<std::vector<T>>>(column.name));
        }
      };
      std::visit(add, column.values);
    }
    return model;
  }

  std::function<void(std::uint64_t)> Bind(ROOT::REntry& entry) override {
    std::vector<std::function<void()>> transfers;
    for (const StandIn::Column& column : events_->Columns()) {
      const auto bind = [&]<typename T>(T* values) {
        if (const std::uint32_t* size = column.collection.size) {
          auto* items = static_cast<std::vector<T>*>(entry.GetPtr<void>(column.name).get());
          transfers.emplace_back([=] { items->assign(values, values + *size); });
        } else {
          entry.BindRawPtr<void>(column.name, values);
        }
      };
      std::visit(bind, column.values);
    }
    return [this, transfers](std::uint64_t event) {
      events_->DrawEvent(seed_, event);
      for (const auto& transfer : transfers) transfer();
    };
  }

 private:
  std::unique_ptr<StandIn> events_;
  std::uint64_t seed_;
};

}  // namespace

std::unique_ptr<EventFeed> MakeFeed(std::unique_ptr<StandIn> events, std::uint64_t seed) {
  return std::make_unique<StandInFeed>(std::move(events), seed);
}

WriteResult Generate(const Team& team, const GenerateJob& job) {
  const auto fill = [&](File& file) {
    const Dataset dataset =
        file.AddDataset(job.makeEvents()->Dataset(), MakeFeed(job.makeEvents(), job.seed)->MakeModel());
    const auto work = [&](Worker& worker) {
      Writer writer = dataset.CreateWriter();
      const auto [first, last] = worker.Share(job.entries);
      writer.SetOrderKey({.major = first});
      MakeFeed(job.makeEvents(), job.seed)->FillInto(writer, first, last, worker);
    };
    team.Run(job.entries, work, [&] { return file.GetFailure(); });
  };
  return TimeWrite(team.group, [&] { return WriteFile(team.group, job.output, job.options, fill); });
}

}  // namespace sheaf::workloads
