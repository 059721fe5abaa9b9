#pragma link C++ struct TestHit + ;
#pragma link C++ class std::vector < TestHit> + ;
#pragma link C++ struct TestTrack + ;
#pragma link C++ struct TestShape + ;
#pragma link C++ struct TestCircle + ;
#pragma link C++ struct TestDrawing + ;
#pragma link C++ enum TestKind;
#pragma link C++ struct TestParticle + ;
