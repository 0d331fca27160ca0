#include "batch/mask_slots.h"

namespace gramask {
namespace {

// Dense sets are interned by content within an epoch. Short ones are not, so they are spelled.
std::string name_of(const Matcher::DeferredMask& deferred, const Matcher& matcher) {
  std::string name;
  const auto add = [&](List<uint32_t> numbers) {
    const uint32_t count = numbers.size();
    name.append(reinterpret_cast<const char*>(&count), sizeof count);
    if (count) name.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
  };
  add(matcher.stop_ids());
  add(deferred.more.tokens);
  add(deferred.barred);
  for (const TokenSet* set : deferred.sets) {
    if (set->role) continue;
    name.push_back(set->dense != nullptr);
    const uint32_t identity[] = {deferred.epoch->number, set->serial};
    add(set->dense ? identity : set->ids);
  }
  return name;
}

}  // namespace

// A clock: a slot that has recurred is passed over once, and one that this call uses always.
int32_t MaskSlots::free_slot() {
  for (;; hand_ = (hand_ + 1) % slots_.size()) {
    Slot& slot = slots_[hand_];
    if (slot.last_call == calls_ || std::exchange(slot.has_recurred, false)) continue;
    if (slot.name) by_name_.erase(by_name_.find(*std::exchange(slot.name, nullptr)));
    return std::exchange(hand_, (hand_ + 1) % slots_.size());
  }
}

MaskSlots::Placed MaskSlots::place(List<Matcher*> matchers, List<MaskWord*> staging,
                                   Caller& caller) {
  ++calls_;
  std::vector<Matcher::DeferredMask> deferred_masks(matchers.size());
  Placed placed{.slots = std::vector<int32_t>(matchers.size(), -1)};
  placed.failures = for_each_matcher(matchers, caller, [&](size_t i, Caller& own) {
    deferred_masks[i] = matchers[i]->deferred_mask(own);
  });
  for (const auto& [i, _] : placed.failures)
    deferred_masks[i].more.tokens = matchers[i]->stop_ids();
  for (size_t i = 0; i < matchers.size(); ++i) {
    if (!matchers[i]) continue;
    std::string name = name_of(deferred_masks[i], *matchers[i]);
    if (const auto known = by_name_.find(name); known != by_name_.end()) {
      slots_[placed.slots[i] = known->second] = {&known->first, calls_, true};
      continue;
    }
    const int32_t slot = placed.slots[i] = free_slot();
    slots_[slot] = {&by_name_.emplace(std::move(name), slot).first->first, calls_};
    matchers[i]->write(deferred_masks[i], staging[placed.fresh.size()]);
    placed.fresh.push_back(slot);
  }
  return placed;
}

}  // namespace gramask
