#include "base/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

namespace gramask {
namespace {

constexpr size_t kHugePage = 2 << 20;

char* map_chunk(size_t size) {
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t slack = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  char* start = static_cast<char*>(mapped) + slack;
  if (slack) munmap(mapped, slack);
  munmap(start + size, kHugePage - slack);
  return start;
}

// Touching a new page can take a millisecond, so some of those that an arena frees serve the next.
std::array<std::atomic<char*>, 32> spare_chunks;

char* take_spare_chunk() {
  for (auto& spare : spare_chunks)
    if (char* chunk = spare.load() ? spare.exchange(nullptr) : nullptr) return chunk;
  return nullptr;
}

void free_huge_chunk(std::span<char> chunk) {
  for (auto& spare : spare_chunks)
    if (char* none = nullptr;
        chunk.size() == kHugePage && spare.compare_exchange_strong(none, chunk.data()))
      return;
  munmap(chunk.data(), chunk.size());
}

}  // namespace

bool has_spare_chunk() {
  return std::ranges::any_of(spare_chunks, [](const auto& spare) { return spare.load(); });
}

void prepare_spare_chunk() {
  char* chunk = map_chunk(kHugePage);
  // Huge pages save faults and TLB misses. But one fault then takes too long to fall in a step.
#ifdef MADV_HUGEPAGE
  madvise(chunk, kHugePage, MADV_HUGEPAGE);
#endif
  std::memset(chunk, 0, kHugePage);
  free_huge_chunk({chunk, kHugePage});
}

Arena::~Arena() {
  for (std::span<char> chunk : chunks_) {
    if (chunk.size() >= kHugePage) {
      free_huge_chunk(chunk);
    } else {
      delete[] chunk.data();
    }
  }
}

void Arena::add_chunk(size_t needed) {
  size_t size = std::max({needed, bytes_, size_t{16 << 10}});
  const bool is_huge = size > kHugePage / 8;
  if (is_huge) size = (needed + kHugePage - 1) / kHugePage * kHugePage;
  chunks_.reserve(chunks_.size() + 1);
  char* chunk = size == kHugePage ? take_spare_chunk() : nullptr;
  if (!chunk) chunk = is_huge ? map_chunk(size) : new char[size];
  chunks_.emplace_back(chunk, size);
  at_ = reinterpret_cast<uintptr_t>(chunks_.back().data());
  end_ = at_ + size;
}

bool Arena::is_large() const { return bytes_ > kHugePage / 8; }

}  // namespace gramask
