// Computes an item's closure, which is Earley's predict step. A `predict_` function adds the ways
// to begin a non-empty match of its subject; its caller handles the empty match.
#include <set>

#include "parser/members.h"
#include "parser/state.h"

namespace gramask {

using enum ItemKind;

void Items::predict_node(const Node* node, const Item* tail) {
  work_.descend(4);
  const auto add_scan = [&] {
    const Item* scan = at(node, tail);
    if (scan != tail)
      scans_.push_back(scan);  // an automaton may turn out to match only the empty text
  };
  const auto add_limited_text = [&](const Node* limited, const Quoting& quoting) {
    const Item* scan = limited_text(limited, quoting, tail);
    if (scan->is_text() && scan != tail) scans_.push_back(scan);
  };
  if (node->regular && !node->plain) return add_scan();
  switch (node->kind) {
    case NodeKind::kEmpty:
      break;
    case NodeKind::kWords:
      for (size_t i = node->nullable; i < node->word_count(); ++i)
        scans_.push_back(literal(kLiteral, node->word(i), tail));
      break;
    case NodeKind::kSequence:
      predict_children(node, 0, tail);
      break;
    case NodeKind::kChoice:
      for (const Node* child : node->children) predict_node(child, tail);
      break;
    case NodeKind::kRepeat:
      predict_node(node->child(), repeat(node->child(), decremented(node->at_least),
                                         decremented(node->at_most), tail));
      break;
    case NodeKind::kMembers:
      predict_members(members_start(node, tail));
      break;
    case NodeKind::kScope:
      predict_node(node->child(), scope_end(node, tail));
      break;
    case NodeKind::kSpecialText:
      if (node->child()->kind != NodeKind::kTokenLimited) return add_scan();
      return add_limited_text(node->child(), Quoting::special_utf8());
    case NodeKind::kTokenLimited:
      if (node->child()->regular) return add_limited_text(node, Quoting::plain_utf8());
      [[fallthrough]];
    case NodeKind::kDistinct:
    case NodeKind::kCall:
    case NodeKind::kRule:
      calls_.push_back({node, tail});
      break;
    default:
      add_scan();
  }
}

Items::Nullable Items::predict_children(const Node* sequence, uint32_t from, const Item* tail) {
  for (uint32_t i = from; i < sequence->children.size(); ++i) {
    predict_node(sequence->children[i], child_onward(sequence, i + 1, tail));
    if (!sequence->children[i]->nullable) return false;
  }
  return true;
}

Items::Nullable Items::predict_head(const Item* item) {
  const Item* tail = item->tail;
  switch (item->kind) {
    case kNode:
      if (item->low) return predict_children(item->node(), item->low, tail);
      predict_node(item->node(), tail);
      return item->node()->nullable;
    case kRepeat:
      predict_node(item->node(),
                   repeat(item->node(), decremented(item->low), decremented(item->high), tail));
      return item->low == 0;
    case kMembers:
      return predict_members(item);
    case kScopeEnd:
    case kEnding:
      return true;
    case kStart:
      predict_left_corners(item->node());
      return false;  // only calls lead here, and they never match the empty text
    case kClimb:
      predict_climb(item);
      return item->low == 0;
    default:
      scans_.push_back(item);
      return item->kind == kText && item->term()->nullable && !item->quoting().is_quoted();
  }
}

void Items::add_first(const Item* scan, ByteSet& first) {
  if (scan->is_literal()) first.add(scan->bytes()[0]);
  if (scan->is_text()) add_first_of_text(scan, first);
  for (List<Key> keys = scan->kind == kKeys ? keys_of(scan) : List<Key>(); !keys.empty();) {
    const uint8_t byte = keys[0].text[scan->low];
    first.add(byte);
    keys = keys.subspan(keys_with(keys, scan->low, byte).size());
  }
}

const Closure* Items::compute_closure(const Item* item) {
  const uint64_t work_before = work_.spent_or_spared();
  work_.descend(10);
  Closure result;
  Scratch scans(scans_);
  Scratch calls(calls_);
  Scratch pending(pending_);
  std::set<const Item*> climbs;  // only these can lead round in a circle
  for (pending.push(item); !pending.empty();) {
    const Item* next = pending.pop();
    if (next->kind == kClimb && !climbs.insert(next).second) continue;
    if (next->is_done()) {
      result.nullable = true;
    } else if (predict_head(next)) {
      pending.push(next->tail);
    }
  }

  scans.sort_unique(by_serial);
  result.scans = arena_.copy<const Item*>(scans.values());
  for (const Item* scan : result.scans) {
    add_first(scan, result.first);
    result.counts_rounds |= scan->tail->counts_rounds;
    result.whole_tokens |= scan->admits_specials() || scan->kind == kTokens;
    result.bars_specials |= !scan->admits_specials();
    result.expects_action |= scan->kind == kAction;
    if (!scan->has_state()) continue;
    const State* part = scan->state();
    result.first |= part->first;
    result.whole_tokens |= part->whole_tokens;
    result.expects_distinct |= scan->kind == kDistinct || part->expects_distinct;
  }

  const std::span<Call> started(arena_.allocate<Call>(calls.size()), calls.size());
  for (size_t i = 0; i < calls.size(); ++i) {
    const auto [callee, then] = calls[i];
    started[i] = {start_of(callee), then, callee->kind == NodeKind::kDistinct ? callee : nullptr};
    if (callee->kind == NodeKind::kTokenLimited) started[i].quota = callee->at_most + 1;
  }
  const auto order = [](const Call& call) {
    return std::tuple(uint64_t{call.start->serial} << 32 | call.then->serial, call.distinct,
                      call.quota);
  };
  std::ranges::sort(started, {}, order);
  result.calls = started.first(started.size() - std::ranges::unique(started, {}, order).size());
  for (const Call& call : result.calls) {
    const Closure& callee = closure(call.start);
    result.first |= callee.first;
    result.counts_rounds |= callee.counts_rounds || call.then->counts_rounds;
    result.whole_tokens |= callee.whole_tokens;
    result.bars_specials |= callee.bars_specials;
    result.expects_action |= callee.expects_action;
    result.expects_distinct |= callee.expects_distinct || call.distinct;
    result.rank = std::max(result.rank, callee.rank + 1);
  }
  result.work = work_.spent_or_spared() - work_before;
  return item->closure.set_once(arena_.make(result));
}

}  // namespace gramask
