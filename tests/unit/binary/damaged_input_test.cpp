#include <gtest/gtest.h>

#include "fuzz/binary_targets.h"
#include "fuzz/mutation.h"

namespace whygpu {
namespace {

void overwrite(std::string& bytes, std::size_t offset, const Bytes& with) {
  bytes.replace(offset, with.data.size(), with.data);
}

/// The made-up library, whose dynamic section starts with these entries.
std::string elf_with_entries(const Bytes& entries) {
  std::string bytes = MadeUpElf().bytes();
  constexpr std::size_t kDynamicSegment = 64 + 56;
  const std::size_t dynamic = number_in(bytes, kDynamicSegment + 8, 8);
  bytes.insert(dynamic, entries.data);
  overwrite(bytes, 64 + 32, Bytes().put(bytes.size() - 0x200, 8));
  return bytes;
}

Bytes needed_entries(std::size_t count) {
  Bytes entries;
  for (std::size_t index = 0; index < count; ++index) {
    entries.put(1, 8, 2);
  }
  return entries;
}

TEST(DamagedInput, EachReaderKeepsItsPromises) {
  for (const fuzz::Target& target : fuzz::kBinaryTargets) {
    EXPECT_EQ(fuzz::first_failure(target, 400), "");
  }
}

TEST(DamagedInput, TheMutationsReachBeyondTheHeader) {
  const Strings seeds = fuzz::elf_seeds();
  std::mt19937 random(1);
  std::map<Damage, int> counts;
  for (int round = 0; round < 500; ++round) {
    ++counts[read_elf(MemorySource(fuzz::mutated(seeds, random))).value_or(Binary()).damage];
  }
  for (const Damage damage : {Damage::none, Damage::cut_short, Damage::malformed}) {
    EXPECT_GT(counts[damage], 25);
  }
}

TEST(DamagedInput, SectionHeadersOfAnotherSizeAreNotWalked) {
  std::string bytes = MadeUpElf().bytes();
  overwrite(bytes, 58, Bytes().put(0xFFFF, 2, 2));
  EXPECT_FALSE(read_elf_gpu_code(fuzz::WatchedSource(bytes, fuzz::WatchedSource::kTerabyte)));
}

TEST(PastLimit, ALongDynamicSectionIsUnknownAndNotDamaged) {
  EXPECT_EQ(read_elf(MemorySource(elf_with_entries(needed_entries(5000)))).value().needed.size(), 5001U);
  EXPECT_FALSE(read_elf(MemorySource(elf_with_entries(needed_entries(1 << 16)))));
}

TEST(PastLimit, TheRelocationsOfASparseFileAreNotRead) {
  const std::string bytes = elf_with_entries(Bytes().put(7, 8).put(0x7200, 8).put(8, 8).put(1ULL << 39, 8));
  const fuzz::WatchedSource source(bytes, fuzz::WatchedSource::kTerabyte);
  EXPECT_THROW(elf::Symbols(source).imports(), PastLimit);
}

TEST(PastLimit, TooManySectionsAreUnknownAndNotDamaged) {
  SampleDll dll;
  dll.put(0x46, 1025, 2);
  EXPECT_FALSE(read_pe(MemorySource(dll.bytes)));
}

TEST(PastLimit, GpuCodeBeyondALongGapIsFoundOrUnknown) {
  const auto after_gap = [](std::size_t size) {
    const std::string section = std::string(size, '\0') + gpu_containers(1, "sm_80");
    const MemorySource source(section);
    return read_fat_binary(ByteReader(source), 0, section.size()).cubins;
  };
  EXPECT_EQ(after_gap(200000), std::vector<GpuTarget>{{80}});
  EXPECT_THROW(after_gap(4 << 20), PastLimit);
}

TEST(PastLimit, NamesInsideAreAllListedOrUnknown) {
  const auto names_among = [](int count) {
    std::string constants;
    for (int number = 0; number < count; ++number) {
      constants += "lib" + std::to_string(number) + '\0';
    }
    return read_elf_names(MemorySource(MadeUpElf{.constants = constants}.bytes()), "lib");
  };
  EXPECT_EQ(names_among(2000).value().size(), 2000U);
  EXPECT_FALSE(names_among(10001));
  const std::string far_apart = std::string("lib1") + std::string(17 << 20, '\0') + "lib2" + '\0';
  EXPECT_EQ(read_elf_names(MemorySource(MadeUpElf{.constants = far_apart}.bytes()), "lib"), (Strings{"lib1", "lib2"}));
}

TEST(PastLimit, CacheEntriesThatShareALongNameCannotFillTheMemory) {
  constexpr std::size_t kCount = 3000;
  Bytes cache;
  cache.text("glibc-ld.so.cache1.1").put(kCount, 4).pad_to(48);
  for (std::size_t index = 0; index < kCount; ++index) {
    cache.put(0x303, 4).put(48 + 24 * kCount, 4, 2).put(0, 4, 3);
  }
  const LdCache parsed = LdCache::parse(cache.text(std::string(4000, 'x')).put(0, 1).data).value();
  EXPECT_FALSE(parsed.starting_with("x"));
  EXPECT_TRUE(parsed.starting_with("libcuda"));
}

}  // namespace
}  // namespace whygpu
