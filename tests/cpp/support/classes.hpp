#pragma once

#include <memory>
#include <string>
#include <vector>

struct TestHit {
  float energy = 0;
  std::vector<int> cells;
  bool operator==(const TestHit&) const = default;
};

struct TestTrack {
  std::string label;
  std::vector<TestHit> hits;
  bool operator==(const TestTrack&) const = default;
};

struct TestShape {
  virtual ~TestShape() = default;
  int id = 0;
};

struct TestCircle : TestShape {
  double radius = 0;
};

/// RNTuple cannot split a polymorphic member, so this needs a streamer field.
struct TestDrawing {
  std::unique_ptr<TestShape> shape;
};
