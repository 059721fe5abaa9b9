#pragma once

#include <TObject.h>

#include <array>
#include <map>
#include <memory>
#include <set>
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

enum class TestKind : short { kLight = 3, kHeavy = -400 };

/// Base classes, padding, a transient member, and members that only ROOT's fields can fill.
struct TestParticle : TObject, TestHit {  // NOLINT(misc-multiple-inheritance)
  char tag = 0;
  Double32_t mass = 0;
  int unstored = 0;  //!
  TestKind kind = TestKind::kLight;
  float vertex[3] = {};  // NOLINT(modernize-avoid-c-arrays)
  std::set<short> seeds;
  std::array<TestTrack, 2> legs;
  ClassDefOverride(TestParticle, 3);  // NOLINT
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
