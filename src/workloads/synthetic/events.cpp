#include "workloads/synthetic/events.hpp"

#include <numeric>
#include <random>

#include "sheaf/batch.hpp"

namespace sheaf::workloads {
namespace {

constexpr std::size_t kMostParticles = 255;

std::uint64_t NextPrime(std::uint64_t number) {
  for (number |= 1U;; number += 2) {
    std::uint64_t divisor = 3;
    while (divisor * divisor <= number && number % divisor != 0) divisor += 2;
    if (divisor * divisor > number) return number;
  }
}

}  // namespace

std::unique_ptr<ROOT::RNTupleModel> SyntheticEvents::MakeModel() {
  auto model = ROOT::RNTupleModel::CreateBare();
  model->MakeField<std::uint64_t>("eventId");
  model->MakeField<std::vector<float>>("particles");
  return model;
}

SyntheticEvents::SyntheticEvents(std::uint64_t writer, std::uint64_t entries, std::uint64_t pageSize)
    : firstId_(writer * entries), entries_(entries) {
  const std::uint64_t poolBytes = 2 * std::max(pageSize, kMiB);
  std::mt19937_64 random(writer);
  std::poisson_distribution<unsigned> poisson(5);
  sizes_.resize(NextPrime(std::min(poolBytes / sizeof(std::uint64_t), entries)));
  std::uint64_t particles = 0;
  for (std::uint8_t& size : sizes_) particles += size = std::min<unsigned>(poisson(random), kMostParticles);

  const std::uint64_t pool = poolBytes / sizeof(float);
  period_ = NextPrime((entries <= sizes_.size() ? std::min(pool, particles) : pool) + kMostParticles);
  values_.resize(period_ + kMostParticles + 1);
  // A double just below 100 rounds up to it as a float.
  const float largest = std::nextafter(100.0F, 0.0F);
  std::uniform_real_distribution<float> uniform(0, 100);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    values_[i] = i < period_ ? std::min(uniform(random), largest) : values_[i - period_];
  }
}

void SyntheticEvents::FillBatchesInto(Writer& writer, Worker& worker) const {
  constexpr std::size_t kEntriesPerBatch = 8192;
  std::vector<std::uint64_t> ids(kEntriesPerBatch);
  std::vector<std::uint32_t> offsets(kEntriesPerBatch + 1);
  std::size_t nextSize = 0;
  std::size_t nextValue = 0;
  for (std::uint64_t done = 0; done < entries_;) {
    // A batch also ends where a pool does.
    const std::size_t most = std::min({kEntriesPerBatch, entries_ - done, sizes_.size() - nextSize});
    std::size_t count = 0;
    for (offsets[0] = nextValue; count < most && nextValue < period_; ++count) {
      offsets[count + 1] = nextValue += sizes_[nextSize + count];
    }
    std::iota(ids.begin(), ids.end(), firstId_ + done);
    Batch batch(count);
    batch.Values("eventId", std::span(ids).first(count));
    writer.FillBatch(batch.Offsets("particles", std::span(offsets).first(count + 1)).Values("particles", values_));
    done += count;
    nextSize = (nextSize + count) % sizes_.size();
    if (nextValue >= period_) nextValue -= period_;
    if (!worker.Advance(count)) break;
  }
}

std::vector<SyntheticEvents> DrawEvents(const Team& team, std::uint64_t entriesPerWriter, std::uint64_t pageSize) {
  std::vector<SyntheticEvents> events(team.threads);
  Team quiet = team;
  quiet.onProgress = {};
  quiet.Run(0, [&](Worker& worker) { events[worker.Thread()] = {worker.Index(), entriesPerWriter, pageSize}; });
  return events;
}

}  // namespace sheaf::workloads
