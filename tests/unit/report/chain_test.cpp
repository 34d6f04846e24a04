#include "report/chain.h"

#include <gtest/gtest.h>

#include "logs/read_log.h"
#include "unit/rules/gpu_packages_fixture.h"

namespace whygpu {
namespace {

/// A word for each link, from the card to the add-ons.
std::string states_of(const Facts& facts) {
  constexpr std::array kWords{"broken", "likely", "suspect", "warning", "absent", "assumed", "?", "ok"};
  Strings states;
  for (const ChainLink& link : chain_of(diagnose(facts), facts)) {
    states.emplace_back(kWords.at(static_cast<std::size_t>(link.state)));
  }
  return join(states, " ");
}

class ChainOfAMachine : public BesidePyTorch {
 protected:
  std::string states(const InspectRequest& request = {}) { return states_of(inspect(system, request)); }
};

TEST_F(ChainOfAMachine, IsSoundAsFarAsItGoes) {
  EXPECT_EQ(states(), "ok ok ok ok absent");
  install_addon("never-heard-of", "1.0");
  EXPECT_EQ(states(), "ok ok ok ok ok");
}

TEST_F(ChainOfAMachine, BreaksAtTheAddOn) {
  install_addon("never-heard-of", "1.0").imports = {kOldSymbol};
  EXPECT_EQ(states(), "ok ok ok ok broken");
}

TEST_F(ChainOfAMachine, WarnsOfAnAddOnThatGoesOnWithoutKernels) {
  install_addon("never-heard-of", "1.0", {}, "try:\n    from . import _C\nexcept ImportError:\n    _C = None")
      .imports = {kOldSymbol};
  EXPECT_EQ(states(), "ok ok ok ok warning");
}

TEST_F(ChainOfAMachine, DoesNotVouchForACardBehindABrokenDriver) {
  unload_gpu_module(system);
  EXPECT_EQ(states(), "? broken ok ok absent");
}

TEST_F(ChainOfAMachine, DoesNotVouchForWhatIsAssumed) {
  EXPECT_EQ(states({.assumed_driver = "580", .assumed_gpu = "sm_80"}), "assumed assumed ok ok absent");
  EXPECT_EQ(states({.assumed_driver = "470"}), "? likely ? ? absent");
}

TEST_F(ChainOfAMachine, DoesNotVouchForWhatCannotBeRead) {
  system.file(venv.site).readable = false;
  EXPECT_EQ(states(), "ok ok ? ? ?");
}

TEST(ChainOfAText, MarksTheLinksThatMayBeBroken) {
  EXPECT_EQ(states_of(read_log("AssertionError: Torch not compiled with CUDA enabled")), "? ? ? broken ?");
  EXPECT_EQ(states_of(read_log("RuntimeError: operator torchvision::nms does not exist")), "? ? ? ? likely");
  EXPECT_EQ(states_of(read_log("In Google Colab:\nRuntimeError: No CUDA GPUs are available")), "likely suspect ? ? ?");
  EXPECT_EQ(states_of(read_log("ValueError: shapes differ")), "? ? ? ? ?");
}

TEST(ChainOfAText, DoesNotCallASoundCardBroken) {
  for (const auto& [text, trouble] :
       {std::pair{"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", "full"},
        {"CUDA_VISIBLE_DEVICES=-1\nRuntimeError: No CUDA GPUs are available", "out of reach"}}) {
    const Facts facts = read_log(text);
    EXPECT_EQ(chain_of(diagnose(facts), facts)[kCardLink].trouble, trouble) << text;
  }
}

TEST(ChainOfAText, IsSoundOnlyAfterARunOnTheGpu) {
  EXPECT_EQ(states_of(read_log("Num GPUs Available: 1")), "? ? ? ? ?");
  EXPECT_EQ(states_of(read_log("llm_load_tensors: offloaded 33/33 layers to GPU")), "ok ok ? ok ?");
}

}  // namespace
}  // namespace whygpu
